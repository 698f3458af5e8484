#pragma once

#include <string>

#include "client/tools/json.h"
#include "ptyd/requests.h"
#include "ptyd/sandbox.h"

// A model that does not know of its sandbox takes a hidden file for a missing one, and a refused
// host for an outage, and spends its turns on mending them. These are the words that tell it.
namespace ptyd::tools {

// A few sentences on what is writable, hidden and reachable.
std::string DescribeView(const SandboxStatus& status);

// As much of that as the policy tells before a sandbox is made. Empty if the profile has none.
// `named`: the commands are to share one, whatever the profile's project is.
std::string ForecastView(const Explanation& explanation, bool named);

// Adds `refusedHosts` and `waitingHosts`, if there are any, and a note on how to ask for them.
void AddUnreached(const Reach& reach, const SessionInfo& session, Json& result);

}  // namespace ptyd::tools
