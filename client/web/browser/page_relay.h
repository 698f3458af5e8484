#pragma once

#include "client/web/http/http.h"
#include "ptyd/client.h"

namespace ptyd::web {

// The page's WebSocket. Binary messages are input, or output after the 8-byte big-endian cursor to
// acknowledge. Text messages are JSON. `watch` must have `manual_ack`. Returns as Relay::Run does.
absl::Status RelayToPage(WebSocket& socket, Client& client, const SessionInfo& session,
                         const WatchOptions& watch);

}  // namespace ptyd::web
