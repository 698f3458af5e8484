#pragma once

#include "client/json/session.h"
#include "ptyd/sandbox.h"

// The one JSON model of a sandbox, in the manner of session.h.
namespace ptyd::json {

Json SandboxJson(const SandboxInfo& sandbox);
// The same, with what it sees and reaches.
Json SandboxJson(const SandboxInfo& sandbox, const SandboxStatus& status);

Json RequestJson(const SandboxInfo& sandbox, const Reach::Request& request);
Json LogEntryJson(const SandboxLogEntry& entry);

}  // namespace ptyd::json
