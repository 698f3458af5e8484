#pragma once

#include <string>
#include <string_view>

#include "base/status.h"

// Routes fail with an absl::Status, whether the gateway refuses the request or the daemon does.
// ExplainFailure turns either into what the peer is told.
namespace ptyd::web {

enum HttpStatus : unsigned {
  kOk = 200,
  kNoContent = 204,
  kBadRequest = 400,
  kUnauthorized = 401,
  kForbidden = 403,
  kNotFound = 404,
  kMethodNotAllowed = 405,
  kConflict = 409,
  kUnsupportedMediaType = 415,
  kTooManyRequests = 429,
  kInternalServerError = 500,
  kNotImplemented = 501,
  kServiceUnavailable = 503,
  kGatewayTimeout = 504,
};

// opencode's names for the part of a request that is at fault.
inline constexpr std::string_view kInPath = "Params";
inline constexpr std::string_view kInQuery = "Query";
inline constexpr std::string_view kInBody = "Payload";

// The gateway's own refusals. The Status carries the HTTP status.
absl::Status Refusal(HttpStatus status, std::string_view message);
absl::Status BadRequest(std::string_view part, std::string_view message);
absl::Status NoSuchSession();

struct Failure {
  HttpStatus status = kInternalServerError;
  std::string message;
  // For kBadRequest: kInPath, kInQuery or kInBody.
  std::string part;
  bool no_such_session = false;
};

Failure ExplainFailure(const absl::Status& status);

}  // namespace ptyd::web
