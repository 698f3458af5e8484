#pragma once

#include "absl/status/status.h"

namespace ptyd {

// Why a call failed. The status's message says it for people, and need not be UTF-8.
enum class ErrorReason {
  kInternal = 0,
  kBadRequest = 1,
  kSessionNotFound = 2,
  kSessionEnded = 3,
  kNameTaken = 4,
  kDenied = 5,
  kLimitReached = 6,
  // The supervisor cannot be reached, is not who it should be, or cannot start commands.
  kUnavailable = 7,
  kBrokenPolicy = 8,
  // This mode, host or version cannot do what was asked.
  kUnsupported = 9,
  kCommandNotFound = 10,
  kCannotExecute = 11,
  kBadDirectory = 12,
  // Some, all or none of a write reached the terminal. It is never sent again.
  kPartlyDelivered = 13,
  kCancelled = 14,
  kTimedOut = 15,
  // Ends a viewer's stream after Client::Detach. The session goes on.
  kDetached = 16,
};

// kInternal for a status that did not come from ptyd.
ErrorReason GetErrorReason(const absl::Status& status);

// The errno behind `status`, or 0.
int GetErrno(const absl::Status& status);

}  // namespace ptyd
