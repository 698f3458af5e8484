#pragma once

#include "base/status.h"
#include "proto/ptyd.pb.h"

namespace ptyd {

// Whether the manager has room for a new unit's files, in /run or the user's runtime directory.
// Without it, systemd only says that the unit was not found.
absl::Status CheckRuntimeSpace(wire::Mode mode);

}  // namespace ptyd
