#pragma once

#include <string>
#include <string_view>
#include <vector>

// A host's rules are about single commands, so one that allows "git *" must not allow all of
// `git status; rm -rf .`. This finds the commands in a line of bash. It runs and expands nothing,
// and in doubt it finds too many.
namespace ptyd::tools {

struct ShellLine {
  // In the order in which they end, with those in substitutions. Each has its words as written,
  // one blank apart. One that starts with assignments is there without them too.
  std::vector<std::string> commands;
  // Otherwise there may be more.
  bool understood = true;
};

ShellLine SplitShellLine(std::string_view line);

}  // namespace ptyd::tools
