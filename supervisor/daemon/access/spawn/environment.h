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
  // Those to which it gives another value.
  std::vector<std::string> replaced;
  // SSH_AUTH_SOCK is the spawn's `ssh_agent_link`.
  bool follows_ssh_agent = false;
};

// The command's environment. `account` runs it, in the sandbox `sandbox_name` if that is not empty.
Environment BuildEnvironment(const Profile& profile, const Account& account,
                             const wire::Spawn& spawn, const std::string& sandbox_name);

}  // namespace ptyd
