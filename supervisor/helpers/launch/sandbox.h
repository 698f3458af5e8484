#pragma once

#include <string>

#include "supervisor/ipc/launch_record.h"

namespace ptyd {

// Confines this process and all that it starts, with no privilege, or fails the launch. It does
// nothing if `rules` has no sandbox. `directory` is the real path of the working directory, or
// empty in a trial; standard input is the terminal.
void EnterSandbox(const LaunchRules& rules, const std::string& directory);

}  // namespace ptyd
