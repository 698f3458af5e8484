#pragma once

#include <memory>

#include "supervisor/daemon/loop/loop.h"
#include "supervisor/daemon/session/interfaces/backend.h"

namespace ptyd {

// Runs each command below a ptyd-reaper of its own, with no service manager. The commands end with
// the daemon, however it ends. `loop` must outlive the back end. It raises the daemon's soft limit
// on descriptors, and gives commands the one from before.
std::unique_ptr<Backend> CreateDirectBackend(Loop& loop);

}  // namespace ptyd
