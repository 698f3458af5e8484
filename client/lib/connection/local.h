#pragma once

#include <string>

#include "base/status.h"
#include "base/unique_fd.h"
#include "ptyd/client.h"

// Reaching a supervisor on this machine.
namespace ptyd::client {

// The one socket that `endpoint` names.
std::string SocketPath(const Endpoint& endpoint);

// A non-blocking socket whose peer is who it should be. An error names the likely fix.
absl::StatusOr<UniqueFd> ConnectLocal(const Endpoint& endpoint);

// What to look at when the supervisor takes connections but does not answer; may be empty.
std::string AdviceOnSilence(const Endpoint& endpoint);

Surroundings OwnSurroundings();

}  // namespace ptyd::client
