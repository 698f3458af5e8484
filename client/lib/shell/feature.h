#pragma once

#include "absl/status/status.h"
#include "proto/errors.h"
#include "proto/features.h"
#include "ptyd/requests.h"

namespace ptyd::client {

// An older daemon would type a command without checking that nobody else has typed.
inline absl::Status CheckShellCommands(const ServerInfo& server) {
  if (server.Has(feature::kShellCommands)) return absl::OkStatus();
  return MakeError(wire::Error::UNSUPPORTED,
                   "ptyd " + server.version + " is too old to run commands in a shell");
}

}  // namespace ptyd::client
