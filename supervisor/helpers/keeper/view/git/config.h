#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Reads git's own files. Git itself is never run on them: a sandbox may have written them, and they
// can tell git to run anything.
namespace ptyd {

struct GitSetting {
  // As `git config --list` has it: "section.name" or "section.SubSection.name".
  std::string key;
  // "true" if the file gives none.
  std::string value;

  std::string_view section() const { return std::string_view(key).substr(0, key.find('.')); }
  std::string_view name() const { return std::string_view(key).substr(key.rfind('.') + 1); }
  bool includes_a_file() const {
    return key == "include.path" || (section() == "includeif" && name() == "path");
  }
  bool operator==(const GitSetting&) const = default;
};
using GitSettings = std::vector<GitSetting>;

// Git gives up at this depth of includes.
inline constexpr int kMaxGitIncludeDepth = 10;

// Nothing if git would refuse the text, or it is unreasonably large. Includes are not followed.
std::optional<GitSettings> ParseGitConfig(std::string_view text);
std::optional<GitSettings> ReadGitConfig(const std::string& path);
std::string FormatGitConfig(const GitSettings& settings);

// The user's own configuration files, in the order in which git reads them.
std::vector<std::string> UsersGitConfigs(const std::string& home);

// The path that a setting's `value` names, if it is relative to `directory`.
std::string GitSettingPath(const std::string& value, const std::string& directory,
                           const std::string& home);

// Where a file that holds one path leads, with every link followed. Such are `commondir`, `gitdir`
// and, with the prefix "gitdir: ", a `.git` file.
std::optional<std::string> ReadGitPointer(const std::string& path, std::string_view prefix = "");

// The git directory that the `.git` in `work_tree` is, or leads to.
std::optional<std::string> GitDirectoryOf(const std::string& work_tree);

}  // namespace ptyd
