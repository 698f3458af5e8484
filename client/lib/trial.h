#pragma once

#include <functional>

#include "base/status.h"
#include "proto/ptyd.pb.h"
#include "ptyd/requests.h"

namespace ptyd::client {

// Sends one request, and waits for a reply of the given kind.
using AskDaemon =
    std::function<absl::StatusOr<wire::Reply>(const wire::Request&, wire::Reply::BodyCase)>;

// Makes `spawn`, which has no command, one that goes through a profile's rules and runs nothing.
void MakeTrial(wire::Spawn& spawn);

// The work of Client::TryProfiles.
absl::StatusOr<Readiness> TryProfiles(const AskDaemon& ask);

}  // namespace ptyd::client
