#pragma once

#include <sys/types.h>

#include <optional>
#include <set>
#include <string>

#include "base/socket.h"
#include "supervisor/daemon/access/accounts.h"
#include "supervisor/daemon/access/policy/policy.h"

// What a policy says about one spawn. These look accounts up, so they run off the loop.
namespace ptyd {

// The daemon that would start the session.
struct Venue {
  // Set for a user's own daemon, which serves nobody else and can run as nobody else.
  std::optional<uid_t> only_uid;
  std::set<std::string> features;
  std::string socket_path;
  const Accounts* accounts = &SystemAccounts();
  // Where pam_limits has its files.
  std::string limits_directory = "/etc/security";
};

absl::StatusOr<Grant> DecideSpawn(const Policy& policy, const Venue& venue,
                                  const Credentials& caller, const wire::Spawn& spawn);

// The same decision with its reasons, and a prediction of the launcher's. It opens none of the
// client's paths, and so takes the directory and the program to be free of symbolic links.
wire::Explanation ExplainSpawn(const Policy& policy, const Venue& venue, const Credentials& caller,
                               const wire::Spawn& spawn);

}  // namespace ptyd
