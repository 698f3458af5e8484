#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "proto/errors.h"
#include "ptyd/errors.h"
#include "ptyd/requests.h"
#include "ptyd/session.h"

namespace ptyd {
namespace {

constexpr int kStatusOfTimeout = 124;
constexpr int kStatusOfLost = 125;
constexpr int kStatusOfSignals = 128;

// For a command that was ended, but caught the signal and exited with 0.
int StatusOfCleanExit(Outcome::Result result) {
  switch (result) {
    case Outcome::Result::kStopped:
      return kStatusOfSignals + SIGTERM;
    case Outcome::Result::kOomKill:
      return kStatusOfSignals + SIGKILL;
    default:
      return kStatusOfLost;
  }
}

}  // namespace

ErrorReason GetErrorReason(const absl::Status& status) {
  return static_cast<ErrorReason>(ReasonOf(status));
}

int GetErrno(const absl::Status& status) { return ErrnoOf(status); }

std::optional<int> Outcome::exit_code() const {
  if (exec_main_code != CLD_EXITED) return std::nullopt;
  return exec_main_status;
}

std::optional<int> Outcome::exit_signal() const {
  if (exec_main_code != CLD_KILLED && exec_main_code != CLD_DUMPED) return std::nullopt;
  return exec_main_status;
}

int ExitStatus(const Outcome& outcome) {
  if (outcome.result == Outcome::Result::kSuccess) return 0;
  if (outcome.result == Outcome::Result::kTimeout) return kStatusOfTimeout;
  if (outcome.result == Outcome::Result::kLost) return kStatusOfLost;
  if (const auto signal = outcome.exit_signal()) return kStatusOfSignals + *signal;
  const int code = outcome.exit_code().value_or(0);
  return code != 0 ? code : StatusOfCleanExit(outcome.result);
}

std::string_view StateName(SessionState state) {
  switch (state) {
    case SessionState::kStarting:
      return "starting";
    case SessionState::kRunning:
      return "running";
    case SessionState::kStopping:
      return "stopping";
    case SessionState::kExited:
      return "exited";
  }
  return "unknown";
}

std::string_view ResultName(Outcome::Result result) {
  switch (result) {
    case Outcome::Result::kLost:
      return "lost";
    case Outcome::Result::kSuccess:
      return "success";
    case Outcome::Result::kExitCode:
      return "exit-code";
    case Outcome::Result::kSignal:
      return "signal";
    case Outcome::Result::kTimeout:
      return "timeout";
    case Outcome::Result::kStopped:
      return "stopped";
    case Outcome::Result::kOomKill:
      return "oom-kill";
  }
  return "unknown";
}

std::string_view ModeName(Mode mode) {
  switch (mode) {
    case Mode::kSystem:
      return "system";
    case Mode::kUser:
      return "user";
    case Mode::kDirect:
      return "direct";
    case Mode::kUnknown:
      break;
  }
  return "unknown";
}

std::string SignalName(int number) {
  if (const char* name = sigabbrev_np(number)) return absl::StrCat("SIG", name);
  if (number >= SIGRTMIN && number <= SIGRTMAX) return absl::StrCat("SIGRTMIN+", number - SIGRTMIN);
  return absl::StrCat("SIG", number);
}

bool ServerInfo::Has(std::string_view feature) const {
  return std::ranges::find(features, feature) != features.end();
}

}  // namespace ptyd
