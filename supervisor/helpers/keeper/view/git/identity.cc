#include "supervisor/helpers/keeper/view/git/identity.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "supervisor/helpers/keeper/view/git/config.h"
#include "supervisor/helpers/keeper/view/host_files.h"
#include "supervisor/ipc/launch_rules.h"

namespace ptyd {
namespace {

constexpr size_t kMaxIdentityFiles = 64;

// Who commits, and what decides a commit's contents.
constexpr std::array kIdentityKeys = {
    "user.name",          "user.email",         "author.name",        "author.email",
    "committer.name",     "committer.email",    "core.autocrlf",      "core.eol",
    "init.defaultbranch", "pull.rebase",        "safe.directory",     "filter.lfs.clean",
    "filter.lfs.smudge",  "filter.lfs.process", "filter.lfs.required"};

class IdentityCopier {
 public:
  explicit IdentityCopier(const std::string& home) : home_(home) {}

  std::map<std::string, std::string> Copy() && {
    // Git's housekeeping writes to every worktree's files, so it is left to git outside.
    GitSettings top = {{"gc.auto", "0"}, {"maintenance.auto", "false"}};
    // Without the user's ignore file, `git add .` would commit what it keeps out.
    Keep({"core.excludesfile", "~/.config/git/ignore"}, home_, 0, top);
    for (const std::string& path : UsersGitConfigs(home_))
      Keep({"include.path", path}, home_, 0, top);
    files_[kGitIdentityPath] = FormatGitConfig(top);
    return std::move(files_);
  }

 private:
  void Keep(const GitSetting& setting, const std::string& directory, int depth, GitSettings& kept) {
    if (std::ranges::count(kIdentityKeys, setting.key) > 0) return kept.push_back(setting);
    const bool is_config = setting.includes_a_file();
    if (!is_config && setting.key != "core.excludesfile") return;
    if (depth >= kMaxGitIncludeDepth || files_.size() >= kMaxIdentityFiles) return;
    const std::string path = GitSettingPath(setting.value, directory, home_);
    if (!is_config && !IsCalledIgnoreFile(path)) return;
    const std::optional<std::string> text = ReadSmallFile(path);
    if (!text) return;
    const std::string copy = absl::StrCat(kGitIdentityPath, ".", files_.size());
    std::string& contents = files_[copy];
    contents = is_config ? Filtered(*text, ParentOf(path), depth + 1) : *text;
    kept.push_back({setting.key, copy});
  }

  // An ignore file is copied whole. If it lies in a project, such as a repository of dotfiles, a
  // sandbox could have turned it into a link to a key. So the name at the end of the links counts.
  static bool IsCalledIgnoreFile(const std::string& path) {
    const std::string name(BaseName(Followed(path)));
    return absl::StrContains(name, "ignore") || absl::StrContains(name, "exclude");
  }

  std::string Filtered(const std::string& text, const std::string& directory, int depth) {
    GitSettings kept;
    for (const GitSetting& setting : ParseGitConfig(text).value_or(GitSettings()))
      Keep(setting, directory, depth, kept);
    return FormatGitConfig(kept);
  }

  const std::string& home_;
  std::map<std::string, std::string> files_;
};

}  // namespace

std::map<std::string, std::string> CopyGitIdentity(const std::string& home) {
  return IdentityCopier(home).Copy();
}

}  // namespace ptyd
