#pragma once

#include <memory>
#include <vector>

#include "supervisor/daemon/server/call.h"

namespace ptyd {

// The one way in: decides whether the caller may make this request, and hands it to its handler.
// A request that the table does not list is refused.
void Dispatch(const std::shared_ptr<Call>& call);

// The types in the table.
std::vector<wire::Request::BodyCase> ServedRequests();

}  // namespace ptyd
