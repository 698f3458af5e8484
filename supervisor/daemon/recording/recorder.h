#pragma once

#include <memory>
#include <string>

#include "base/status.h"
#include "supervisor/daemon/session/interfaces/gatekeeper.h"
#include "supervisor/daemon/session/interfaces/recordings.h"

// Keeps on disk what sessions print, for the profiles and spawns that ask for it.
//
//   transcript.h   on the loop: gathers one session's output into blocks
//   archive.h      on a worker thread: the directory of recordings, and its limits
//   block_index.h  reads one recording from any place
//   block_file.h   the format of one recording's file
namespace ptyd {

// /var/lib/ptyd/recordings, or ~/.local/state/ptyd/recordings for a user's own daemon.
std::string RecordingDirectory(wire::Mode mode);

// Records each session that is to be recorded, those taken over from the last daemon included.
// Destroy it before the registry: it then writes out all that it holds.
absl::StatusOr<std::unique_ptr<Recordings>> CreateRecorder(Loop& loop, Registry& registry,
                                                           const Gatekeeper& gatekeeper,
                                                           std::string directory);

}  // namespace ptyd
