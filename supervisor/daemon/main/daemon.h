#pragma once

#include "base/status.h"
#include "supervisor/daemon/main/options.h"

namespace ptyd {

// Puts the parts together, and serves until a signal says otherwise:
//
//   HUP        read the policy again
//   USR2       exit, and leave the sessions to the next daemon
//   TERM, INT  stop every session and exit; as USR2 if systemd is going to start the daemon again
absl::Status RunDaemon(const DaemonOptions& options);

}  // namespace ptyd
