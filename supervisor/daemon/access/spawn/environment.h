#pragma once

#include <string>
#include <vector>

#include "supervisor/daemon/access/accounts/accounts.h"
#include "supervisor/daemon/access/policy/policy.h"

namespace ptyd {

struct Environment {
  // "NAME=value".
  std::vector<std::string> variables;
  // The names of the caller's variables that the profile does not let through.
  std::vector<std::string> dropped;
  // Those that it would, but they look like credentials and nobody named them.
  std::vector<std::string> withheld;
};

// The command's environment. `account` runs it.
Environment BuildEnvironment(const Profile& profile, const Account& account,
                             const wire::Spawn& spawn);

}  // namespace ptyd
