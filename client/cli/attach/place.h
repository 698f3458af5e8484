#pragma once

#include "ptyd/client.h"

namespace ptyd::cli {

// Where the person at our terminal sits, as seen from the supervisor at `endpoint`.
Place OwnPlace(const Endpoint& endpoint);

}  // namespace ptyd::cli
