#include "supervisor/helpers/launch/order.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <csignal>
#include <optional>
#include <span>
#include <utility>
#include <variant>

#include "base/session_variables.h"
#include "supervisor/helpers/launch/release_0_1.h"
#include "supervisor/helpers/launch/report.h"
#include "supervisor/ipc/channel.h"
#include "supervisor/ipc/launch_rules.h"

namespace ptyd {
namespace {

using OutputPipes = std::array<UniqueFd, kOutputPipeCount>;

DaemonRelease ReceiveMessage(ReceivedOrder& order, OutputPipes& outputs, std::string& session_id) {
  const ipc::PacketSocket input(UniqueFd(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)),
                                ipc::Blocking::kNo);
  std::array<char, ipc::kMaxHeadBytes> buffer;
  std::array<UniqueFd, kOutputPipeCount + kLaunchFdCount> fds;
  const std::string_view packet = input.ReceivePacket(buffer, fds).message;
  const bool is_0_1 = packet == release_0_1::kLaunchOrder;
  const std::optional<ToLauncher> message = ipc::Decode<ToLauncher>(packet);
  if (message) session_id = std::get<LaunchOrder>(*message).session_id;
  order.pipes = message && std::get<LaunchOrder>(*message).pipes;
  const size_t output_count = order.pipes ? kOutputPipeCount : 0;
  std::ranges::move(std::span(fds).first(output_count), outputs.begin());
  std::ranges::move(std::span(fds).subspan(output_count, kLaunchFdCount), order.fds.begin());
  if (!(is_0_1 || message) || !order.fds[kReportFd]) {
    FailLaunch(LaunchReport::kFailed, 0, "only ptyd can start this program; use ptyctl run");
  }
  return is_0_1 ? DaemonRelease::k0_1 : DaemonRelease::kPresent;
}

// Ignored and blocked signals survive an exec. This asks the kernel, because glibc will not reset
// its own two signals, which its posix_spawn leaves ignored.
void ResetSignals() {
  const std::array<unsigned long, 8> default_action{};
  for (int signal = 1; signal < NSIG; ++signal) {
    syscall(SYS_rt_sigaction, signal, default_action.data(), nullptr, NSIG / CHAR_BIT);
  }
  sigset_t none;
  sigemptyset(&none);
  Require(sigprocmask(SIG_SETMASK, &none, nullptr), "cannot unblock signals");
}

LaunchRecord ReadLaunchRecord(int fd, DaemonRelease release) {
  struct stat status {};
  Require(fstat(fd, &status), "cannot read the launch record");
  std::string bytes(std::min(static_cast<size_t>(status.st_size), kMaxLaunchRecordBytes), '\0');
  Require(pread(fd, bytes.data(), bytes.size(), 0), "cannot read the launch record");
  std::optional<LaunchRecord> record = release == DaemonRelease::k0_1
                                           ? release_0_1::DecodeLaunchRecord(bytes)
                                           : DecodeLaunchRecord(bytes);
  if (!record) {
    FailLaunch(LaunchReport::kFailed, 0, "ptyd and ptyd-launch differ in version; restart ptyd");
  }
  return *std::move(record);
}

}  // namespace

ReceivedOrder ReceiveOrder() {
  ReceivedOrder order;
  OutputPipes outputs;
  std::string session_id;
  const DaemonRelease release = ReceiveMessage(order, outputs, session_id);
  ReportTo(std::move(order.fds[kReportFd]), release);
  ResetSignals();
  order.first_output = UniqueFd(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    const bool apart = order.pipes && standard != STDIN_FILENO;
    const UniqueFd& source = apart ? outputs.at(standard - STDOUT_FILENO) : order.fds[kTerminalFd];
    Require(dup2(source.get(), standard), "cannot open the standard streams");
  }
  Require(close_range(STDERR_FILENO + 1, UINT_MAX, CLOSE_RANGE_CLOEXEC), "cannot close files");
  order.record = ReadLaunchRecord(order.fds[kRecordFd].get(), release);
  for (std::string& variable : order.record.env) {
    if (variable == kAskForSessionVariables) variable += session_id;
  }
  return order;
}

std::optional<LaunchRecord::Identity> IdentityOf(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) < 0) return std::nullopt;
  return {{.device = status.st_dev, .inode = status.st_ino}};
}

void EnterDirectory(const LaunchRecord& record) {
  if (chdir(record.cwd.c_str()) < 0) {
    const int error = errno;
    FailLaunch(LaunchReport::kBadDirectory, error, "cannot enter " + record.cwd);
  }
  if (record.cwd_identity && record.cwd_identity != IdentityOf(".")) {
    FailLaunch(LaunchReport::kBadDirectory, 0,
               record.cwd + " is no longer the directory that was approved");
  }
}

std::string AdmitDirectory(const LaunchRecord& record, const LaunchRules& rules) {
  std::optional<std::string> directory = RealPath(".");
  if (!directory) {
    const int error = errno;
    FailLaunch(LaunchReport::kBadDirectory, error, "cannot resolve " + record.cwd);
  }
  if (const auto refusal = CheckDirectory(rules, *directory)) {
    DenyLaunch(record, refusal->key, refusal->reason);
  }
  return *std::move(directory);
}

}  // namespace ptyd
