#pragma once

#include <sys/types.h>

#include "base/unique_fd.h"
#include "supervisor/helpers/keeper/view/file_view.h"
#include "supervisor/ipc/launch_record.h"

// A sandbox's init is the first process in its namespaces. It builds the file view, and from then
// on only reaps orphans. If it dies, the kernel kills every process in the sandbox.
//
// On SIGTERM from outside, it waits until it is the last process, and exits. It never passes the
// signal on: a command could answer that by exiting with 0, and would seem to have succeeded.
//
// It keeps its capabilities, which is what stops the sandbox's commands from tracing it.
namespace ptyd {

struct SandboxInit {
  pid_t pid = 0;
  UniqueFd pidfd;
  // Readable from the moment that it begins to exit, which is before the other processes are
  // killed.
  UniqueFd lifeline;
  // The CLONE_NEW flags of its namespaces.
  int namespaces = 0;
};

// Returns once the sandbox is ready to be joined, or fails the launch. The init of a shared sandbox
// dies with this process. Call it from the project's directory, with no other thread running.
SandboxInit StartInit(const LaunchRecord& record, const FileView& view);

}  // namespace ptyd
