#pragma once

#include <map>
#include <string>

#include "base/unique_fd.h"
#include "supervisor/daemon/session/registry.h"
#include "supervisor/daemon/session/sandbox/sandboxes.h"

namespace ptyd {

// Takes over the sessions whose descriptors the fd store gave back, by name. A session whose state
// cannot be read is kept as `lost`. Descriptors and units that belong to no session are released.
void RecoverSessions(const SessionContext& context, Registry& registry, Sandboxes& sandboxes,
                     std::map<std::string, UniqueFd> stored);

}  // namespace ptyd
