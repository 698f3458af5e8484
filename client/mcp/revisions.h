#pragma once

#include <optional>
#include <string>

#include "client/tools/json.h"

// What differs between the revisions of MCP. Up to 2025-11-25, a client opens with `initialize`.
// From 2026-07-28 the protocol is stateless: each request names its revision in `_meta`, and
// `server/discover` describes the server. Nothing is remembered here, so one process serves both.
namespace ptyd::mcp {

using tools::Json;

enum class ErrorCode {
  kParse = -32700,
  kInvalidRequest = -32600,
  kMethodNotFound = -32601,
  kInvalidParams = -32602,
  kInternal = -32603,
  kUnsupportedRevision = -32022,
};

// The `error` of a response.
Json RpcError(ErrorCode code, const std::string& message);

// A member of the request's `_meta`, or null.
const Json& Meta(const Json& request, const char* name);

// The error for a request that names an unknown revision, or lacks what its revision requires.
std::optional<Json> CheckRevision(const Json& request);

// The results of `initialize` and of `server/discover`.
Json Greeting(const Json& request, const std::string& instructions);
Json Discovery(const Json& extensions, const std::string& instructions);

// `result`, with what the revision of `request` requires of it.
Json ResultIn(const Json& request, Json result);

}  // namespace ptyd::mcp
