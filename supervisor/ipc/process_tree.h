#pragma once

#include <sys/types.h>

#include <vector>

// Direct mode has no cgroup to list a session's processes, so they are found in /proc, as the
// descendants of its reaper. The reaper signals them, and the daemon adds up what they use.
namespace ptyd {

// A kernel without this file cannot list children.
inline constexpr char kOwnChildrenPath[] = "/proc/thread-self/children";

// Parents come before their children. It can miss processes that fork or exit meanwhile.
std::vector<pid_t> DescendantsOf(pid_t ancestor);

}  // namespace ptyd
