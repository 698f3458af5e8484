#include "client/tools/errors.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "ptyd/errors.h"

namespace ptyd::tools {
namespace {

const char* AdviceFor(ErrorReason reason) {
  switch (reason) {
    case ErrorReason::kBadRequest:
      return "Correct it and call again.";
    case ErrorReason::kSessionNotFound:
      return "pty_list shows your sessions.";
    case ErrorReason::kSessionEnded:
      return "pty_read shows its output; pty_spawn starts a new one.";
    case ErrorReason::kDenied:
      return "This machine's policy forbids it. Do not work around it; tell the user.";
    case ErrorReason::kLimitReached:
      return "Ask for less, or free a session by pty_kill with cleanup.";
    case ErrorReason::kUnavailable:
    case ErrorReason::kBrokenPolicy:
      return "Tell the user: `ptyctl check` shows the cause and the fix.";
    case ErrorReason::kUnsupported:
      return "Do without that, or tell the user.";
    case ErrorReason::kCommandNotFound:
      return "`command` is one program on PATH, and its arguments go in `args`. For a shell line "
             "use command \"sh\" and args [\"-c\", LINE].";
    case ErrorReason::kCannotExecute:
      return "Check the file's mode, or start it through its interpreter.";
    case ErrorReason::kBadDirectory:
      return "Check `workdir` and call again.";
    case ErrorReason::kPartlyDelivered:
      return "See with pty_read what arrived before you send any of it again.";
    case ErrorReason::kCancelled:
    case ErrorReason::kTimedOut:
      return "It may still have taken effect: check with pty_list or pty_read.";
    case ErrorReason::kNameTaken:
    case ErrorReason::kDetached:
    case ErrorReason::kInternal:
      break;
  }
  return "Try once more; if that fails, tell the user.";
}

}  // namespace

absl::Status Refusal(const std::string& message) { return absl::AbortedError(message); }

absl::Status BadParameter(const std::string& problem) {
  return Refusal(absl::StrCat(problem, ". ", AdviceFor(ErrorReason::kBadRequest)));
}

std::string MessageForModel(const absl::Status& status) {
  const ErrorReason reason = GetErrorReason(status);
  if (absl::IsAborted(status) && reason == ErrorReason::kInternal) {
    return std::string(status.message());
  }
  return absl::StrCat(absl::StripSuffix(status.message(), "."), ". ", AdviceFor(reason));
}

}  // namespace ptyd::tools
