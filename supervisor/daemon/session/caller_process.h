#pragma once

#include "base/socket.h"
#include "base/status.h"
#include "supervisor/ipc/launch_record.h"

namespace ptyd {

// The process that connected, as the kernel reports it now.
struct CallerProcess {
  // What a child of it would get.
  Inheritance inheritance;
  // It has only the caller's uid, and no capability to raise its own limits. Otherwise it may have
  // become a setuid program since it connected, and its limits are not known to be the caller's.
  bool ordinary = false;
};

// Whether `caller.pid` still means the process that connected.
bool StillRuns(const Credentials& caller);

// For a process that has exited, as one that daemonises does, it gives `caller.when_connected` or
// else an error, whoever has the pid now. It reads /proc, and so can block.
absl::StatusOr<CallerProcess> InspectCaller(const Credentials& caller);

}  // namespace ptyd
