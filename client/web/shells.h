#pragma once

#include <string>
#include <vector>

#include "base/status.h"
#include "ptyd/requests.h"

// How both the page and opencode's API start a shell.
namespace ptyd::web {

struct Shell {
  std::string path;
  std::string name;
  // opencode can hand it POSIX commands.
  bool acceptable = true;
};

// Those in /etc/shells.
absl::StatusOr<std::vector<Shell>> InstalledShells();

// `command` on a terminal as opencode starts one: the user's shell if there is no command, a
// shell as a login shell, 80x24, and TERM set on top of `env`.
SpawnOptions TerminalSpawn(const Surroundings& surroundings, const std::string& command = "",
                           const std::vector<std::string>& args = {},
                           std::vector<std::string> env = {});

}  // namespace ptyd::web
