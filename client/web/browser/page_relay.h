#pragma once

#include "client/web/http/http.h"
#include "ptyd/client.h"

namespace ptyd::web {

// The page's WebSocket. Binary messages are input, or output after the 8-byte big-endian cursor at
// which to resume. Text messages are JSON. `stream` must have `manual_ack`, and is moved from.
// Returns once the socket is closed.
void RelayToPage(WebSocket& socket, Client& client, Stream stream);

}  // namespace ptyd::web
