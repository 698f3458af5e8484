#pragma once

#include "base/status.h"
#include "proto/ptyd.pb.h"
#include "ptyd/requests.h"

namespace ptyd::client {

// Refuses a request that this daemon could not parse, or would misread because it is older.
absl::Status CheckFields(const wire::Request& request, const ServerInfo& server);

}  // namespace ptyd::client
