#include "client/web/failure.h"

#include "absl/strings/cord.h"
#include "ptyd/errors.h"

namespace ptyd::web {
namespace {

constexpr char kHttpStatusKey[] = "ptyd.web/status";
constexpr char kPartKey[] = "ptyd.web/part";

HttpStatus HttpStatusFor(ErrorReason reason) {
  switch (reason) {
    case ErrorReason::kBadRequest:
    case ErrorReason::kCommandNotFound:
    case ErrorReason::kCannotExecute:
    case ErrorReason::kBadDirectory:
      return kBadRequest;
    case ErrorReason::kDenied:
      return kForbidden;
    case ErrorReason::kSessionNotFound:
      return kNotFound;
    case ErrorReason::kSessionEnded:
    case ErrorReason::kNameTaken:
      return kConflict;
    case ErrorReason::kLimitReached:
      return kTooManyRequests;
    case ErrorReason::kUnsupported:
      return kNotImplemented;
    case ErrorReason::kUnavailable:
    case ErrorReason::kBrokenPolicy:
      return kServiceUnavailable;
    case ErrorReason::kTimedOut:
      return kGatewayTimeout;
    default:
      return kInternalServerError;
  }
}

}  // namespace

absl::Status Refusal(HttpStatus status, std::string_view message) {
  absl::Status refusal = absl::FailedPreconditionError(ToAbsl(message));
  refusal.SetPayload(kHttpStatusKey, absl::Cord(std::to_string(status)));
  return refusal;
}

absl::Status BadRequest(std::string_view part, std::string_view message) {
  absl::Status refusal = Refusal(kBadRequest, message);
  refusal.SetPayload(kPartKey, absl::Cord(ToAbsl(part)));
  return refusal;
}

absl::Status NoSuchSession() { return absl::NotFoundError("PTY session not found"); }

Failure ExplainFailure(const absl::Status& status) {
  const ErrorReason reason = GetErrorReason(status);
  Failure failure{
      .status = HttpStatusFor(reason),
      .message = std::string(status.message()),
      .part = std::string(status.GetPayload(kPartKey).value_or(absl::Cord(ToAbsl(kInBody)))),
      .no_such_session = reason == ErrorReason::kSessionNotFound || status == NoSuchSession(),
  };
  if (failure.no_such_session) failure.status = kNotFound;
  if (const auto own = status.GetPayload(kHttpStatusKey)) {
    failure.status = static_cast<HttpStatus>(std::stoul(std::string(*own)));
  }
  return failure;
}

}  // namespace ptyd::web
