#include "supervisor/helpers/keeper/view/git/config.h"

#include <pwd.h>
#include <sys/stat.h>

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "supervisor/helpers/keeper/view/host_files.h"

namespace ptyd {
namespace {

// Each key repeats its section, so a small file could otherwise take gigabytes.
constexpr size_t kMaxKeyBytesInAll = 4 * kMaxSmallFileBytes;

// The syntax is that of git-config(1).
class GitConfigParser {
 public:
  explicit GitConfigParser(std::string_view text) : rest_(text) {
    if (rest_.starts_with("\xef\xbb\xbf")) rest_.remove_prefix(3);
  }

  std::optional<GitSettings> Parse() && {
    while (!rest_.empty()) {
      const char c = Next();
      if (c == '#' || c == ';') {
        SkipLine();
      } else if (!IsSpace(c) && !(c == '[' ? ReadSection() : ReadSetting(c))) {
        return std::nullopt;
      }
    }
    return std::move(settings_);
  }

 private:
  static bool IsSpace(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }
  static bool IsLetter(char c) { return absl::ascii_isalpha(static_cast<unsigned char>(c)); }
  static bool FitsName(char c) { return IsLetter(c) || (c >= '0' && c <= '9') || c == '-'; }
  static char Lower(char c) { return absl::ascii_tolower(static_cast<unsigned char>(c)); }

  // The end of the text reads as the end of a line.
  char Next() {
    if (rest_.starts_with("\r\n")) rest_.remove_prefix(1);
    if (rest_.empty()) return '\n';
    const char c = rest_.front();
    rest_.remove_prefix(1);
    return c;
  }

  void SkipLine() {
    while (Next() != '\n') {
    }
  }

  bool ReadSection() {
    section_.clear();
    char c = Next();
    for (; FitsName(c) || c == '.'; c = Next()) section_ += Lower(c);
    if (c == ']') return !section_.empty();
    if (!IsSpace(c)) return false;
    while (IsSpace(c) && c != '\n') c = Next();
    if (c != '"') return false;
    section_ += '.';
    while ((c = Next()) != '"') {
      if (c == '\\') c = Next();
      // At a NUL git's key would end, and so be another than ours.
      if (c == '\n' || c == '\0') return false;
      section_ += c;
    }
    return Next() == ']';
  }

  bool ReadSetting(char c) {
    if (!IsLetter(c)) return false;
    GitSetting& setting = settings_.emplace_back();
    if (!section_.empty()) setting.key = section_ + ".";
    for (; FitsName(c); c = Next()) setting.key += Lower(c);
    key_bytes_ += sizeof setting + setting.key.size();
    if (key_bytes_ > kMaxKeyBytesInAll) return false;
    while (c == ' ' || c == '\t') c = Next();
    if (c == '\n') setting.value = "true";
    return c == '\n' || (c == '=' && ReadValue(setting.value));
  }

  bool ReadValue(std::string& value) {
    bool quoted = false;
    // Counts only if more of the value follows.
    std::string space;
    for (char c = Next(); c != '\n'; c = Next()) {
      if (!quoted && IsSpace(c)) {
        if (!value.empty()) space += c;
        continue;
      }
      if (!quoted && (c == '#' || c == ';')) {
        SkipLine();
        break;
      }
      value += std::exchange(space, "");
      if (c == '"') {
        quoted = !quoted;
      } else if (c != '\\') {
        value += c;
      } else if (!ReadEscape(value)) {
        return false;
      }
    }
    return !quoted;
  }

  bool ReadEscape(std::string& value) {
    const char c = Next();
    const size_t index = std::string_view("ntb\\\"").find(c);
    if (index != std::string_view::npos) value += "\n\t\b\\\""[index];
    return index != std::string_view::npos || c == '\n';
  }

  std::string_view rest_;
  std::string section_;
  size_t key_bytes_ = 0;
  GitSettings settings_;
};

std::string QuotedForGit(std::string_view text) {
  return absl::StrCat(
      "\"", absl::StrReplaceAll(ToAbsl(text), {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}}),
      "\"");
}

}  // namespace

std::optional<GitSettings> ParseGitConfig(std::string_view text) {
  return GitConfigParser(text).Parse();
}

std::optional<GitSettings> ReadGitConfig(const std::string& path) {
  const std::optional<std::string> text = ReadSmallFile(path);
  return text ? ParseGitConfig(*text) : std::nullopt;
}

std::string FormatGitConfig(const GitSettings& settings) {
  std::string text;
  for (const GitSetting& setting : settings) {
    const size_t first = setting.key.find('.');
    const size_t last = setting.key.rfind('.');
    text.append("[").append(setting.section());
    if (first != last) text += " " + QuotedForGit(setting.key.substr(first + 1, last - first - 1));
    text.append("]\n\t").append(setting.name()).append(" = " + QuotedForGit(setting.value) + "\n");
  }
  return text;
}

std::vector<std::string> UsersGitConfigs(const std::string& home) {
  return {home + "/.config/git/config", home + "/.gitconfig"};
}

std::string GitSettingPath(const std::string& value, const std::string& directory,
                           const std::string& home) {
  if (!value.starts_with('~')) return PathFrom(directory, value);
  const size_t slash = std::min(value.find('/'), value.size());
  const passwd* account = slash > 1 ? getpwnam(value.substr(1, slash - 1).c_str()) : nullptr;
  return PathFrom(account != nullptr ? account->pw_dir : home, "." + value.substr(slash));
}

std::optional<std::string> ReadGitPointer(const std::string& path, std::string_view prefix) {
  std::optional<std::string> text = ReadSmallFile(path);
  if (!text || !text->starts_with(prefix)) return std::nullopt;
  text->erase(text->find_last_not_of("\r\n") + 1).erase(0, prefix.size());
  return Followed(PathFrom(ParentOf(path), *text));
}

std::optional<std::string> GitDirectoryOf(const std::string& work_tree) {
  const std::string path = work_tree + "/.git";
  struct stat status {};
  if (stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode)) return Followed(path);
  return ReadGitPointer(path, "gitdir: ");
}

}  // namespace ptyd
