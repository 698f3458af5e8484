#pragma once

#include <string>

#include "base/unique_fd.h"
#include "supervisor/ipc/launch_record.h"

namespace ptyd {

// Has ptyd-keeper make a sandbox around `directory` for this session alone. That keeper has nothing
// to serve, so it exits, and the sandbox's init stays in the session's unit. Gives the socket on
// which the keeper's welcome waits, or fails the launch for the keeper's reason.
UniqueFd RunOwnKeeper(const LaunchRecord& record, const std::string& directory);

}  // namespace ptyd
