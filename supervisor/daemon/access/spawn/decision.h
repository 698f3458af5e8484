#pragma once

#include <sys/types.h>

#include <optional>
#include <set>
#include <string>

#include "base/socket.h"
#include "supervisor/daemon/access/accounts/accounts.h"
#include "supervisor/daemon/access/policy/policy.h"

// Applies a policy to one spawn request: chooses the profile and the account, checks the limits,
// and builds the record that ptyd-launch will follow. Running a command and explaining it go
// through the same steps, so the two cannot disagree. Both look accounts up, and so run off the
// loop.
namespace ptyd {

// The facts about this daemon and its host that a decision depends on.
struct DaemonSetup {
  // Set for a user's own daemon, which serves nobody else and can run as nobody else.
  std::optional<uid_t> only_uid;
  // What the back end can enforce.
  std::set<std::string> features;
  // Hidden from sandboxes.
  std::string socket_path;
  const Accounts* accounts = &SystemAccounts();
  // Where pam_limits has its files.
  std::string limits_directory = "/etc/security";
};

absl::StatusOr<Grant> DecideSpawn(const Policy& policy, const DaemonSetup& setup,
                                  const Credentials& caller, const wire::Spawn& spawn);

// The same decision with its reasons, and a prediction of what ptyd-launch would refuse. It opens
// none of the client's paths, so it assumes that they contain no symbolic links.
wire::Explanation ExplainSpawn(const Policy& policy, const DaemonSetup& setup,
                               const Credentials& caller, const wire::Spawn& spawn);

}  // namespace ptyd
