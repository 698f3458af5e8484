#pragma once

#include <memory>
#include <string>

#include "base/status.h"
#include "supervisor/daemon/session/interfaces/gatekeeper.h"
#include "supervisor/daemon/session/interfaces/recordings.h"

namespace ptyd {

// /var/lib/ptyd/recordings, or ~/.local/state/ptyd/recordings for a user's own daemon.
std::string RecordingDirectory(wire::Mode mode);

// Records each session whose profile asks for it, those taken over from the last daemon included.
// Destroy it before the registry: it then writes out all that it holds.
absl::StatusOr<std::unique_ptr<Recordings>> CreateRecorder(Loop& loop, Registry& registry,
                                                           const Gatekeeper& gatekeeper,
                                                           std::string directory);

}  // namespace ptyd
