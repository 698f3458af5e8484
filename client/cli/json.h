#pragma once

#include <nlohmann/json_fwd.hpp>

#include "base/status.h"
#include "ptyd/session.h"

namespace ptyd::cli {

using Json = nlohmann::ordered_json;

// The object that --json prints for a session.
Json SessionJson(const SessionInfo& session);

// One line on standard output. Bytes that are not UTF-8 become U+FFFD.
absl::Status PrintJson(const Json& value);
absl::Status PrintSessionJson(const SessionInfo& session);

}  // namespace ptyd::cli
