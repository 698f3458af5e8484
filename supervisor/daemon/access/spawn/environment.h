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
};

// The command's environment. `account` runs it.
Environment BuildEnvironment(const Profile& profile, const Account& account,
                             const wire::Spawn& spawn);

}  // namespace ptyd
