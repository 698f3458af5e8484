#include "supervisor/helpers/keeper/view/git/project.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <optional>

#include "absl/strings/str_cat.h"
#include "supervisor/helpers/keeper/view/git/config.h"
#include "supervisor/helpers/keeper/view/host_files.h"
#include "supervisor/ipc/launch_rules.h"

namespace ptyd {
namespace {

// Where all may write, as in /tmp, a stranger's `.git` does not make a work tree.
bool IsWorkTree(const std::string& directory) {
  struct stat git {};
  struct stat holder {};
  return lstat((directory + "/.git").c_str(), &git) == 0 && stat(directory.c_str(), &holder) == 0 &&
         (git.st_uid == geteuid() || git.st_uid == holder.st_uid);
}

bool HoldsRepository(const std::string& directory) {
  return IsThere(directory + "/HEAD") && IsThere(directory + "/objects") &&
         IsThere(directory + "/refs");
}

// The place of a worktree's git directory tells its repository. `commondir` has no say.
bool IsLinkedTo(const std::string& git_directory, const std::string& root) {
  return BaseName(ParentOf(git_directory)) == "worktrees" &&
         ParentOf(ReadGitPointer(git_directory + "/gitdir").value_or("/")) == root;
}

bool IsConfiguredFor(const std::string& git_directory, const std::string& root) {
  const auto names_root = [&](const GitSetting& setting) {
    return setting.key == "core.worktree" &&
           Followed(PathFrom(git_directory, setting.value)) == root;
  };
  return std::ranges::any_of(ReadGitConfig(git_directory + "/config").value_or(GitSettings()),
                             names_root);
}

std::optional<std::string> RepositoryThatOwns(const std::string& git_directory,
                                              const std::string& root) {
  // Then whoever could write around `root` could have written both ends of the link.
  if (IsWithin(root, git_directory)) return std::nullopt;
  const bool linked = IsLinkedTo(git_directory, root);
  if (!linked && !IsConfiguredFor(git_directory, root)) return std::nullopt;
  const std::string repository = linked ? ParentOf(ParentOf(git_directory)) : git_directory;
  return HoldsRepository(repository) ? std::optional(repository) : std::nullopt;
}

absl::Status CheckPartOfProject(const LaunchRules& rules, const std::string& part,
                                const std::string& directory, const char* advice) {
  const std::optional<RuleRefusal> refusal = CheckDirectory(rules, part);
  if (!refusal) return absl::OkStatus();
  return absl::PermissionDeniedError(absl::StrCat("the project of ", directory,
                                                  " is the repository at ", part, ", but ",
                                                  refusal->reason, advice));
}

}  // namespace

absl::StatusOr<Project> FindRepository(const LaunchRules& rules, const std::string& directory) {
  std::string root = directory;
  while (root != "/" && !IsWorkTree(root)) root = ParentOf(root);
  if (root == "/") return Project{.root = directory};
  PTYD_RETURN_IF_ERROR(
      CheckPartOfProject(rules, root, directory, "; `git init` makes a project of its own"));

  const std::optional<std::string> git_directory = GitDirectoryOf(root);
  if (!git_directory) return absl::PermissionDeniedError(root + "/.git leads to no git directory");
  Project project{.root = root, .git_directory = *git_directory};
  if (IsWithin(*git_directory, root)) return project;

  const std::optional<std::string> repository = RepositoryThatOwns(*git_directory, root);
  if (!repository) {
    return absl::PermissionDeniedError(absl::StrCat(
        root, "/.git names ", *git_directory, ", which does not name it in turn; if you trust it, ",
        "run `git worktree repair` or set core.worktree"));
  }
  PTYD_RETURN_IF_ERROR(CheckPartOfProject(rules, *repository, directory, ""));
  project.repository = *repository;
  return project;
}

}  // namespace ptyd
