#pragma once

#include "client/web/http/http.h"
#include "ptyd/client.h"

namespace ptyd::web {

// The page's WebSocket. Binary messages are input, or output after the 8-byte big-endian cursor to
// acknowledge. Text messages are JSON. Returns as Relay::Run does.
//
// `watch` must have `manual_ack`. With `since`, the kept output is replayed from there. Without it,
// the screen is redrawn at the start, and after each gap and resize.
absl::Status RelayToPage(WebSocket& socket, Client& client, const SessionInfo& session,
                         const WatchOptions& watch);

}  // namespace ptyd::web
