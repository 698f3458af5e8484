#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "ptyd/session.h"

// The one JSON model of a session. ptyctl, the agent tools, opencode's API and the page all
// describe sessions. Each field gets its name and its form here, and the adapters in dialects.h
// choose among the fields.
//
// To add a field, add a line to one of the four groups in session.cc. It then shows in
// `ptyctl --json`, and in any other dialect once that dialect names its key.
namespace ptyd::json {

// Keys keep the order in which they were added.
using Json = nlohmann::ordered_json;

// The four groups and `state`. `ptyctl --json` prints this as it is.
Json SessionJson(const SessionInfo& session);

// Who started what, and where.
void AddIdentity(const SessionInfo& session, Json& object);
// What changes while it runs.
void AddCondition(const SessionInfo& session, Json& object);
// Times, usage, and who stopped it.
void AddAccounting(const SessionInfo& session, Json& object);
// How it ended. Nothing until it has.
void AddOutcome(const SessionInfo& session, Json& object);

// The model's form of a time: milliseconds since 1970.
int64_t UnixMillis(WallTime time);

// One line. Bytes that are not UTF-8 become U+FFFD.
std::string JsonText(const Json& value);

}  // namespace ptyd::json
