#pragma once

#include "client/web/call.h"

namespace ptyd::web {

// Checks one request, and answers it by its route.
void Dispatch(Gateway& gateway, Exchange& exchange);

}  // namespace ptyd::web
