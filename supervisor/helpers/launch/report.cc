#include "supervisor/helpers/launch/report.h"

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

namespace ptyd {
namespace {

int report_socket = -1;

void SendReport(const LaunchReport& report) {
  // If the daemon is gone there is nobody to tell, and the launch goes ahead.
  send(report_socket, &report, sizeof report, MSG_NOSIGNAL | MSG_DONTWAIT);
}

int ExitStatusFor(LaunchReport::Kind kind) {
  if (kind == LaunchReport::kCommandNotFound) return 127;
  return kind == LaunchReport::kCannotExecute ? 126 : 125;
}

}  // namespace

void ReportTo(int socket) { report_socket = socket; }

void ReportExecuting() { SendReport({.kind = LaunchReport::kExecuting}); }

void EndTrial() {
  SendReport({.kind = LaunchReport::kCommandNotFound, .what = "a trial runs no command"});
  _exit(0);
}

void FailLaunch(LaunchReport::Kind kind, int error, std::string_view what) {
  LaunchReport report{.kind = kind, .error = error};
  what.copy(report.what, sizeof report.what - 1);
  dprintf(STDERR_FILENO, "ptyd-launch: %s%s%s\n", report.what, error != 0 ? ": " : "",
          error != 0 ? strerrordesc_np(error) : "");
  SendReport(report);
  _exit(ExitStatusFor(kind));
}

void DenyLaunch(const LaunchRecord& record, std::string_view key, std::string reason) {
  reason.append(" (profiles.").append(record.profile).append(".").append(key).append(")");
  FailLaunch(LaunchReport::kDenied, 0, reason);
}

int Require(long result, std::string_view what) {
  if (result < 0) FailLaunch(LaunchReport::kFailed, errno, what);
  return static_cast<int>(result);
}

int RequireForSandbox(long result, std::string_view what, std::string_view path) {
  if (result >= 0) return static_cast<int>(result);
  const int error = errno;
  std::string message = "the sandbox cannot ";
  message.append(what).append(path.empty() ? "" : " ").append(path);
  FailLaunch(LaunchReport::kCannotConfine, error, message);
}

}  // namespace ptyd
