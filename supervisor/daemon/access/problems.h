#pragma once

#include <set>
#include <string>
#include <vector>

#include "supervisor/daemon/access/accounts/accounts.h"
#include "supervisor/daemon/access/policy/policy.h"

namespace ptyd {

// What a valid policy asks for and this host cannot do, one sentence each: limits that the back
// end's `features` do not cover, sandboxes that the kernel's settings rule out, and names that
// match no account. It starts nothing, so only a trial spawn proves that a profile works. It can
// block.
std::vector<std::string> FindProblems(const Policy& policy, const std::set<std::string>& features,
                                      const Accounts& accounts);

// The paths in `programs`, `writable` and `hidden` that do not exist, one sentence each. Only for
// `ptyd --check-policy`: the daemon's own view of the files is not the host's. Paths in a home are
// left out, as each user has their own.
std::vector<std::string> FindMissingPaths(const Policy& policy);

}  // namespace ptyd
