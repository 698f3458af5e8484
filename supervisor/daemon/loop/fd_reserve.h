#pragma once

#include "base/status.h"

namespace ptyd {

// The daemon's last descriptors are for what needs one only briefly: proving that a session has
// ended, looking up a user, and every message to systemd, the watchdog's included. Whoever means to
// keep `newest_fd`, which it has just opened, asks here first. The error carries EMFILE.
absl::Status CheckFdReserve(int newest_fd);

// Running out of descriptors or memory is a limit like any other, and passes.
absl::Status AsLimitIfExhausted(const absl::Status& status);

}  // namespace ptyd
