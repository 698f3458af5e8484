#pragma once

#include <memory>
#include <vector>

#include "supervisor/daemon/server/call.h"

namespace ptyd {

// The one way in: decides whether the caller may make this request, and hands it to its handler.
// A request that the table in requests.cc does not list is refused.
//
// To add a request, give it a field in proto/ptyd.proto, a row in that table, and a function in
// handlers/.
void Dispatch(const std::shared_ptr<Call>& call);

// The types in the table.
std::vector<wire::Request::BodyCase> ServedRequests();

}  // namespace ptyd
