#include "proto/errors.h"

#include <string>

#include "absl/strings/cord.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace ptyd {
namespace {

constexpr char kReasonPayload[] = "ptyd/reason";

absl::StatusCode CodeOf(wire::Error::Reason reason) {
  using absl::StatusCode;
  using wire::Error;
  switch (reason) {
    case Error::BAD_REQUEST:
      return StatusCode::kInvalidArgument;
    case Error::SESSION_NOT_FOUND:
    case Error::COMMAND_NOT_FOUND:
      return StatusCode::kNotFound;
    case Error::SESSION_ENDED:
    case Error::BROKEN_POLICY:
    case Error::CANNOT_EXECUTE:
    case Error::BAD_DIRECTORY:
      return StatusCode::kFailedPrecondition;
    case Error::NAME_TAKEN:
      return StatusCode::kAlreadyExists;
    case Error::DENIED:
      return StatusCode::kPermissionDenied;
    case Error::LIMIT_REACHED:
      return StatusCode::kResourceExhausted;
    case Error::UNAVAILABLE:
      return StatusCode::kUnavailable;
    case Error::UNSUPPORTED:
      return StatusCode::kUnimplemented;
    case Error::PARTLY_DELIVERED:
      return StatusCode::kDataLoss;
    case Error::CANCELLED:
    case Error::DETACHED:
      return StatusCode::kCancelled;
    case Error::TIMED_OUT:
      return StatusCode::kDeadlineExceeded;
    default:
      return StatusCode::kInternal;
  }
}

}  // namespace

absl::Status MakeError(wire::Error::Reason reason, std::string_view message) {
  absl::Status status(CodeOf(reason), ToAbsl(message));
  status.SetPayload(kReasonPayload, absl::Cord(absl::StrCat(static_cast<int>(reason))));
  return status;
}

absl::Status WithReason(wire::Error::Reason reason, const absl::Status& cause) {
  wire::Error error = ToWire(cause);
  error.set_reason(reason);
  return FromWire(error);
}

wire::Error::Reason ReasonOf(const absl::Status& status) {
  int reason = 0;
  const auto payload = status.GetPayload(kReasonPayload);
  if (!payload || !absl::SimpleAtoi(std::string(*payload), &reason)) return wire::Error::INTERNAL;
  return static_cast<wire::Error::Reason>(reason);
}

wire::Error ToWire(const absl::Status& status) {
  wire::Error error;
  error.set_reason(ReasonOf(status));
  error.set_message(std::string(status.message()));
  error.set_system_error(ErrnoOf(status));
  return error;
}

absl::Status FromWire(const wire::Error& error) {
  absl::Status status = MakeError(error.reason(), error.message());
  return error.system_error() == 0 ? status : WithErrno(status, error.system_error());
}

}  // namespace ptyd
