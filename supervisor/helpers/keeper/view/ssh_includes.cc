#include "supervisor/helpers/keeper/view/ssh_includes.h"

#include <span>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "supervisor/helpers/keeper/view/host_files.h"

namespace ptyd {
namespace {

void AddSshIncludesOf(const std::string& config, std::set<std::string>& found) {
  const std::string text = ReadSmallFile(config).value_or("");
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    const std::vector<std::string> words =
        absl::StrSplit(line, absl::ByAnyChar(" \t\r=\""), absl::SkipEmpty());
    if (words.empty() || !absl::EqualsIgnoreCase(words.front(), "Include")) continue;
    for (const std::string& pattern : std::span(words).subspan(1)) {
      for (const std::string& path : Matches("/etc/ssh", pattern)) {
        if (found.insert(Followed(path)).second) AddSshIncludesOf(path, found);
      }
    }
  }
}

}  // namespace

std::set<std::string> FindSshIncludes() {
  std::set<std::string> found;
  AddSshIncludesOf("/etc/ssh/ssh_config", found);
  return found;
}

}  // namespace ptyd
