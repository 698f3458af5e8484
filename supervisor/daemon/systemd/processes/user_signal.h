#pragma once

#include <sys/types.h>

#include <string>

#include "base/status.h"

namespace ptyd {

// PID 1 signals any process, even one that has become root through a setuid program. This sends
// with `user`'s rights instead, so the kernel decides as it does for that user's kill(2).
//
// It goes to `main_pid` unless that is 0, and to every process in `cgroup` unless that is empty. If
// some may not be signalled, the others still are, and it is an error. It needs CAP_SETUID, and
// blocks.
absl::Status SignalAs(uid_t user, int signal, pid_t main_pid, const std::string& cgroup);

}  // namespace ptyd
