#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "client/web/call.h"

namespace ptyd::web {

// opencode's clients reconnect after a longer silence.
inline constexpr std::chrono::seconds kHeartbeatInterval{10};

// The JSON documents that a change to the session list gives.
using EventTranslator = std::function<std::vector<std::string>(const Event& event)>;

// Answers `call` with server-sent events, until its peer leaves or the daemon stays away.
absl::Status FeedEvents(Call& call, Client& client, const WatchListOptions& options,
                        const std::string& heartbeat, const EventTranslator& translate);

}  // namespace ptyd::web
