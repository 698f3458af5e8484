#pragma once

#include "base/socket.h"
#include "base/status.h"
#include "supervisor/daemon/access/accounts/accounts.h"
#include "supervisor/daemon/access/spawn/decision.h"
#include "supervisor/daemon/session/interfaces/process_limits.h"
#include "supervisor/ipc/launch_record.h"

// A unit is systemd's child, not its caller's, so by itself it would shed the caller's resource
// limits, niceness and login uid. This decides which it gets instead:
//
//   the command runs as   the calling process is     it gets the limits of
//   the caller            ordinary                   that process
//   the caller            privileged                 that process, but at most the account's
//   the caller            in another pid namespace   the account
//   `run_as`              any                        that account
//
// In every case, `nonewprivs` in the account's limits.conf holds.
//
// The limits are applied in two steps. The manager sets the hard limits, which only it can raise,
// but leaves the launcher room to work. The launcher then lowers them the rest of the way.
namespace ptyd {

struct InheritancePlan {
  ProcessLimits for_manager;
  Inheritance for_launcher;
  bool no_new_privileges = false;
};

// `account` runs the command. `other_account` says that it is a profile's `run_as`. It can block.
absl::StatusOr<InheritancePlan> PlanInheritance(const DaemonSetup& setup, const Credentials& caller,
                                                const Account& account, bool other_account);

}  // namespace ptyd
