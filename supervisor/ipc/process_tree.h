#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

// Shared by the daemon and ptyd-reaper, which is kept free of large libraries to start fast.
namespace ptyd {

inline constexpr char kOwnChildrenPath[] = "/proc/thread-self/children";

struct Child {
  pid_t pid = 0;
  // An errno if there is no child.
  int error = 0;
};

// Starts a program in a new session, with default signals, no environment, and no descriptors but
// `input`, `output` and /dev/null for the rest. An `output` of -1 is /dev/null too.
Child StartClean(std::vector<std::string> argv, int input, int output);

// Parents come before their children. It can miss processes that fork or exit meanwhile.
std::vector<pid_t> DescendantsOf(pid_t ancestor);

// The processor time of `pid` and of the children that it has waited for.
uint64_t CpuMicros(pid_t pid);

}  // namespace ptyd
