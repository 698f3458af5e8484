#pragma once

#include <cstdint>
#include <string>

#include "base/status.h"
#include "ptyd/sandbox.h"
#include "ptyd/session.h"

// From what the daemon and a sandbox's keeper say to the library's plain structs.
namespace ptyd::client {

// The daemon describes a sandbox as the session of its keeper.
SandboxInfo SandboxKeptBy(const SessionInfo& keeper);

struct KeeperAnswer {
  SandboxStatus status;
  uint32_t published_port = 0;
};

// Fails if the keeper refused the query.
absl::StatusOr<KeeperAnswer> DecodeKeeperAnswer(const std::string& encoded);

}  // namespace ptyd::client
