#pragma once

#include <memory>

#include "supervisor/server/call.h"

namespace ptyd {

// The one way in: decides whether the caller may make this request, and hands it to its handler.
// A request that the table does not list is refused.
void Dispatch(const std::shared_ptr<Call>& call);

}  // namespace ptyd
