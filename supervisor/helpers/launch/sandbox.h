#pragma once

#include <string>

#include "supervisor/helpers/launch/order.h"

// A sandbox is made by ptyd-keeper, and joined by the launcher of each of its sessions. Both are
// the user's own processes, so root has no part in it. It has four layers:
//
//   ../keeper/init.cc     namespaces for users, processes, mounts, IPC and the network
//   ../keeper/view/       which files are seen and written
//   landlock.cc           sockets and signals that lead outside
//   syscall_filter.cc     system calls that could undo the rest
//
// A process cannot enter a pid namespace; only its children can. So the launcher makes a child that
// is its parent's own, and hands the session over to it (hand_over.h).
namespace ptyd {

// Returns inside the sandbox, in "/", with no privilege, and usually in a new process. Or it fails
// the launch. If the order names no keeper, it makes a sandbox for this session alone, around
// `directory`, which is a real path, or empty in a trial. It sets the sandbox's variables in the
// record.
void JoinSandbox(ReceivedOrder& order, const std::string& directory);

}  // namespace ptyd
