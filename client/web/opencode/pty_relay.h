#pragma once

#include <cstdint>

#include "client/web/http/http.h"
#include "client/web/opencode/framing.h"
#include "ptyd/client.h"

namespace ptyd::web {

// opencode's WebSocket: the kept output from `cursor`, which counts UTF-16 units; a frame with the
// cursor that this led to; then live output. Returns once the socket is closed.
//
// A client adds up the lengths of the live frames to know where to resume. Whenever that sum would
// be wrong, because of a gap or a query that was taken out, it is sent the cursor again.
void RelayPty(WebSocket& socket, Client& client, const SessionInfo& session, Framing framing,
              uint64_t cursor);

}  // namespace ptyd::web
