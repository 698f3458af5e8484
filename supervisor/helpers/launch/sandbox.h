#pragma once

#include <string>

#include "supervisor/ipc/launch_record.h"

// The sandbox is built by the user's own process, in a user namespace, so root has no part in it.
// It has four layers, each in a file of its own:
//
//   sandbox.cc          namespaces for mounts, IPC and the network; no capabilities
//   file_view.cc        which files are seen and written, as file_view_plan.cc works it out
//   landlock.cc         signals and sockets that lead outside
//   syscall_filter.cc   system calls that could undo the rest
namespace ptyd {

// Confines this process and all that it starts, with no privilege, or fails the launch. It does
// nothing if `rules` has no sandbox. `directory` is the real path of the working directory, or
// empty in a trial; standard input is the terminal.
void EnterSandbox(const LaunchRules& rules, const std::string& directory);

}  // namespace ptyd
