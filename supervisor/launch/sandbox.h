#pragma once

#include <string>

#include "supervisor/launch/record.h"

namespace ptyd {

// Confines this process and all that it starts, with no privilege, or fails the launch.
// `directory` is the real path of the working directory; standard input is the terminal.
void EnterSandbox(const SandboxRules& rules, const std::string& home, const std::string& directory);

}  // namespace ptyd
