#pragma once

#include <memory>

#include "base/clock.h"
#include "base/status.h"
#include "base/unique_fd.h"
#include "supervisor/daemon/loop/loop.h"

// Starts, measures and kills ptyd-screen processes. These are interfaces so that a test can play
// the process itself, at the other end of the socket.
namespace ptyd::screen {

// Destroying it kills the process.
class Process {
 public:
  virtual ~Process() = default;

  // The CPU time that it has used since the last call.
  virtual Duration TakeCpuTime() = 0;
};

// It outlives its processes.
class ProcessStarter {
 public:
  virtual ~ProcessStarter() = default;

  // `socket` is the process's end of the channel.
  virtual absl::StatusOr<std::unique_ptr<Process>> Start(UniqueFd socket) = 0;
};

std::unique_ptr<ProcessStarter> CreateProcessStarter(Loop& loop);

}  // namespace ptyd::screen
