#pragma once

#include "client/web/request_context.h"

// ptyd-web turns HTTP requests into calls of the client library. A request passes through:
//
//   http/       accepts the connection on a thread of its own, and parses the request
//   router.cc   checks Host, Origin and the password, and finds the route in its table
//   opencode/   the routes of opencode's PTY API, or
//   browser/    the routes of the page, whose own source is in page/
//
// The files beside this one serve both families of routes. To add a route, write a function that
// takes a RequestContext, and give it a row in router.cc.
namespace ptyd::web {

// Checks one request, and answers it by its route.
void Dispatch(Gateway& gateway, Exchange& exchange);

}  // namespace ptyd::web
