#pragma once

#include <cstdint>

#include "base/status.h"
#include "ptyd/client.h"

// The daemon counts output in bytes, and opencode's clients in UTF-16 units. One place that is
// known in both is kept in the session's annotations, so that it outlives the gateway and all
// viewers count alike.
namespace ptyd::web {

struct Position {
  uint64_t byte = 0;
  uint64_t unit = 0;
};

// The start of the output, if none was stored.
Position CheckpointOf(const SessionInfo& session);

// Counts from the checkpoint to `byte`, and moves the checkpoint there if that is forward.
//
// Output that has left the ring counts one unit a byte. That is never too few, so a cursor from an
// earlier count can repeat output but cannot skip any.
absl::StatusOr<Position> Locate(Client& client, const SessionInfo& session, uint64_t byte);

}  // namespace ptyd::web
