#include "supervisor/helpers/launch/report.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <optional>
#include <utility>

#include "supervisor/helpers/launch/release_0_1.h"
#include "supervisor/ipc/channel.h"

namespace ptyd {
namespace {

std::optional<ipc::Channel<FromLauncher, ToLauncher>> reports;
DaemonRelease daemon_release = DaemonRelease::kPresent;

// If the daemon is gone there is nobody to tell, and the launch goes ahead.
void SendReport(const LaunchReport& report) {
  if (!reports) return;
  if (daemon_release == DaemonRelease::k0_1) return release_0_1::SendLaunchReport(*reports, report);
  reports->Send(report);
}

int ExitStatusFor(LaunchReport::Kind kind) {
  if (kind == LaunchReport::kCommandNotFound) return 127;
  return kind == LaunchReport::kCannotExecute ? 126 : 125;
}

}  // namespace

void ReportTo(UniqueFd socket, DaemonRelease release) {
  reports.emplace(std::move(socket), ipc::Blocking::kNo);
  daemon_release = release;
}

void ReportExecuting() { SendReport({.kind = LaunchReport::kExecuting}); }

void ReportReady() {
  ReportExecuting();
  reports.reset();
}

void EndTrial() {
  SendReport({.kind = LaunchReport::kCommandNotFound, .what = "a trial runs no command"});
  _exit(0);
}

void FailLaunch(LaunchReport::Kind kind, int error, std::string_view what) {
  what = what.substr(0, kMaxLaunchFailureBytes);
  dprintf(STDERR_FILENO, "ptyd-launch: %.*s%s%s\n", static_cast<int>(what.size()), what.data(),
          error != 0 ? ": " : "", error != 0 ? strerrordesc_np(error) : "");
  SendReport({.kind = kind, .error = error, .what = what});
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
