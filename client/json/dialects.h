#pragma once

#include <string>
#include <vector>

#include "client/json/session.h"
#include "ptyd/requests.h"

// The released forms of a session, each an adapter on the model in session.h. Programs depend on
// them: a dialect may gain a key, but never loses or changes one. tests/unit/json pins them.
namespace ptyd::json {

// `ptyctl history --json`: "event" and "timeMs", what is kept of the session, and perhaps "reason".
Json HistoryJson(const HistoryRecord& record);

// The agent tools. Every key costs the agent tokens, so a flag is there only while it is true.
//
// Adds `state`, and then what the session waits for or how it ended.
void AddAgentState(const SessionInfo& session, Json& object);
void AddAgentOutcome(const SessionInfo& session, Json& object);
// An entry of pty_list, up to its state. `args` stands for the session's, which can be too long.
Json AgentEntryJson(const SessionInfo& session, const std::string& description,
                    const std::vector<std::string>& args);

// opencode's `Pty.Info`. /pty sends it bare, and /api/pty in an envelope.
Json OpencodeJson(const SessionInfo& session);

// The page's. `workspace` marks a shell that the page started.
Json PageJson(const SessionInfo& session, bool workspace);

}  // namespace ptyd::json
