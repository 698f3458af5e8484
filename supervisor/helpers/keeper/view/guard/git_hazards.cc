// Each way in which git finds code to run, starting from a directory.

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <optional>
#include <set>
#include <system_error>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "supervisor/helpers/keeper/view/git/config.h"
#include "supervisor/helpers/keeper/view/guard/surveyor.h"
#include "supervisor/helpers/keeper/view/host_files.h"
#include "supervisor/ipc/launch_rules.h"

namespace ptyd {
namespace {

// What git and its usual companions write by themselves, as "section.name". Git has too many
// settings that run a command to list those instead.
// clang-format off
constexpr std::array kHarmlessGitKeys = {
    "core.repositoryformatversion", "core.filemode", "core.bare", "core.logallrefupdates",
    "core.ignorecase", "core.symlinks", "core.autocrlf", "core.sparsecheckout",
    "core.sparsecheckoutcone", "index.sparse", "extensions.objectformat", "extensions.refstorage",
    "extensions.worktreeconfig", "extensions.relativeworktrees", "user.name", "user.email",
    "remote.url", "remote.fetch", "remote.tagopt", "remote.mirror", "remote.promisor",
    "remote.partialclonefilter", "remote.gh-resolved", "branch.remote", "branch.merge",
    "branch.rebase", "branch.description", "branch.vscode-merge-base", "submodule.url",
    "submodule.active", "advice.detachedhead", "commit.gpgsign", "lfs.repositoryformatversion"};

// The last names of the settings whose value is a command.
constexpr std::array kGitCommandNames = {
    "fsmonitor", "sshcommand", "pager", "editor", "askpass", "clean", "smudge", "process",
    "textconv", "command", "driver", "external", "helper", "program", "cmd"};
// clang-format on

constexpr std::array kBuiltInStrategies = {"ort",     "recursive", "resolve",
                                           "octopus", "ours",      "subtree"};

bool IsBuiltInStrategy(const std::string& name) {
  return std::ranges::count(kBuiltInStrategies, ToStd(absl::StripAsciiWhitespace(name))) > 0;
}

bool HasNoExecLine(const std::string& todo) {
  for (absl::string_view line : absl::StrSplit(todo, '\n')) {
    line = absl::StripLeadingAsciiWhitespace(line);
    const absl::string_view word = line.substr(0, line.find_first_of(" \t\r"));
    if (word == "exec" || word == "x") return false;
  }
  return true;
}

bool NamesNoOwnStrategy(const std::string& options) {
  const std::optional<GitSettings> settings = ParseGitConfig(options);
  return settings && std::ranges::all_of(*settings, [](const GitSetting& setting) {
           return setting.key != "options.strategy" || IsBuiltInStrategy(setting.value);
         });
}

class GitSurvey {
 public:
  explicit GitSurvey(Surveyor& surveyor) : surveyor_(surveyor), scope_(surveyor.scope()) {}

  void AddPlace(const std::string& directory) {
    const std::string dot_git = directory + "/.git";
    const std::optional<std::string> git_directory = GitDirectoryOf(directory);
    if (git_directory != dot_git) {
      surveyor_.Add(dot_git, {.why = "it tells git where to find hooks and configuration",
                              .harmless = git_directory && surveyor_.IsWritable(*git_directory)});
    }
    if (git_directory) AddGitDirectory(*git_directory, directory);
    // Git also takes a directory for a repository by what is in it, whatever its name.
    if (IsThere(directory + "/HEAD") &&
        (IsThere(directory + "/objects") || IsThere(directory + "/commondir"))) {
      AddGitDirectory(directory, directory);
    }
  }

  // The main worktree's own files lie among those that all worktrees share.
  void AddMainWorktree() {
    const Project& project = scope_.project;
    if (project.repository.empty() || project.repository == project.git_directory) return;
    for (const char* name : {"HEAD", "index", "modules"}) Keep(PathFrom(project.repository, name));
  }

 private:
  // Where relative paths in settings start, and the files already read for it.
  struct Reading {
    std::string git_directory;
    std::string work_tree;
    std::set<std::string> files;
  };

  void Keep(const std::string& path) {
    surveyor_.Add(path, {.protection = Hazard::kAlways, .harmless = true});
  }

  void AddGitDirectory(const std::string& directory, const std::string& work_tree) {
    if (!surveyor_.MayGoOn()) return;
    surveyor_.AddBusy(directory);
    const std::string common = ReadGitPointer(directory + "/commondir").value_or(directory);
    surveyor_.Add(directory + "/commondir",
                  {.why = "it tells git where to find hooks and configuration",
                   .harmless = ParentOf(directory) == common + "/worktrees"});
    Reading reading{.git_directory = directory, .work_tree = work_tree};
    AddConfig(common + "/config", reading, 0);
    AddConfig(directory + "/config.worktree", reading, 0);
    AddHooks(common + "/hooks");
    AddConfig("/etc/gitconfig", reading, 0);
    for (const std::string& path : UsersGitConfigs(scope_.home)) AddConfig(path, reading, 0);
    AddUnfinishedWork(directory + "/rebase-merge/git-rebase-todo", HasNoExecLine);
    AddUnfinishedWork(directory + "/rebase-merge/strategy", IsBuiltInStrategy);
    AddUnfinishedWork(directory + "/sequencer/opts", NamesNoOwnStrategy);
    if (repositories_.insert(common).second) AddWorktrees(common + "/worktrees");
  }

  // An include counts whatever its condition, since the sandbox can make that true.
  void AddConfig(const std::string& path, Reading& reading, int depth) {
    if (depth > kMaxGitIncludeDepth || !reading.files.insert(path).second) return;
    std::optional<GitSettings> settings = ReadGitConfig(path);
    if (settings) {
      std::erase_if(*settings, [&](const GitSetting& each) { return IsHarmless(each, reading); });
      settings->shrink_to_fit();
    }
    Hazard hazard{.why = "git's configuration can run commands",
                  .harmless = settings && settings->empty()};
    if (settings) hazard.state = FormatGitConfig(*settings);
    if (!surveyor_.Add(path, hazard) || !settings) return;
    for (const GitSetting& setting : *settings) {
      if (!surveyor_.MayGoOn()) return;
      if (setting.includes_a_file()) {
        AddConfig(GitSettingPath(setting.value, ParentOf(path), scope_.home), reading, depth + 1);
      } else if (setting.key == "core.hookspath" && !setting.value.empty()) {
        AddHooks(GitSettingPath(setting.value, reading.work_tree, scope_.home));
      } else if ((setting.section() == "alias" && setting.value.starts_with('!')) ||
                 std::ranges::count(kGitCommandNames, setting.name()) > 0) {
        AddCommand(setting.value, reading.work_tree);
      }
    }
  }

  bool IsHarmless(const GitSetting& setting, const Reading& reading) {
    if (setting.key == "core.worktree") {
      return surveyor_.MayGoOn() &&
             surveyor_.IsWritable(Followed(PathFrom(reading.git_directory, setting.value)));
    }
    const std::string key = absl::StrCat(ToAbsl(setting.section()), ".", ToAbsl(setting.name()));
    // In a URL, "NAME::" picks a program.
    return std::ranges::count(kHarmlessGitKeys, key) > 0 &&
           setting.value.find("::") == std::string::npos;
  }

  // Any word can be the code, as in `python3 tools/clean.py`. A directory is only an argument.
  void AddCommand(const std::string& command, const std::string& work_tree) {
    for (const absl::string_view word :
         absl::StrSplit(command, absl::ByAnyChar(" \t\n!\"';&|()"))) {
      if (word.find_first_of("/.") == absl::string_view::npos) continue;
      const std::string path = GitSettingPath(std::string(word), work_tree, scope_.home);
      std::error_code unknown;
      if (!std::filesystem::is_directory(path, unknown))
        surveyor_.Add(path, {.why = "git's configuration runs it"});
      if (!surveyor_.MayGoOn()) return;
    }
  }

  // Each hook counts by itself too, since it can be a link to a file elsewhere in the project.
  void AddHooks(const std::string& path) {
    static constexpr char kWhy[] = "git runs it as a hook";
    if (!surveyor_.Add(path, {.why = kWhy, .harmless = true})) return;
    const std::string directory = Followed(path);
    if (!hook_directories_.insert(directory).second) return;
    const int error = ForEachEntry(directory, [&](std::string_view name, bool is_directory) {
      // No hook's name has a dot, and every sample's has.
      if (!is_directory && name.find('.') == std::string_view::npos)
        surveyor_.Add(PathFrom(directory, name), {.why = kWhy});
      return surveyor_.MayGoOn();
    });
    if (error == EACCES) surveyor_.Add(path, {.why = kWhy});
  }

  // These stay writable, or no rebase could go on.
  void AddUnfinishedWork(const std::string& path, bool (*is_harmless)(const std::string&)) {
    const std::optional<std::string> text = ReadSmallFile(path);
    surveyor_.Add(path, {.why = "git's --continue would run a command from it",
                         .protection = Hazard::kNever,
                         .harmless = text && is_harmless(*text)});
  }

  // From inside, the person's other worktrees seem to be gone, so git would prune them.
  void AddWorktrees(const std::string& list) {
    surveyor_.AddBusy(list);
    ForEachEntry(list, [&](std::string_view name, bool is_directory) {
      const std::string directory = PathFrom(list, name);
      const std::optional<std::string> dot_git = ReadGitPointer(directory + "/gitdir");
      if (dot_git && IsThere(*dot_git) && !IsWithin(*dot_git, scope_.project.root)) {
        Keep(directory);
        if (IsWithin(*dot_git, ParentOf(list))) Keep(ParentOf(*dot_git));
      } else if (is_directory) {
        surveyor_.AddBusy(directory);
        if (directory == scope_.project.git_directory) Keep(directory + "/gitdir");
      }
      return surveyor_.MayGoOn();
    });
  }

  Surveyor& surveyor_;
  const SurveyScope& scope_;
  std::set<std::string> repositories_;
  std::set<std::string> hook_directories_;
};

}  // namespace

void SurveyGit(Surveyor& surveyor, const std::vector<std::string>& directories) {
  GitSurvey survey(surveyor);
  const std::string& root = surveyor.scope().project.root;
  survey.AddPlace(root);
  survey.AddMainWorktree();
  for (const std::string& directory : directories) {
    if (directory != root && surveyor.MayGoOn()) survey.AddPlace(directory);
  }
}

}  // namespace ptyd
