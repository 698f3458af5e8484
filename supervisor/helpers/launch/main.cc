// ptyd-launch is the first program of every session. It takes the terminal, applies the profile's
// rules and sandbox, and ends by becoming the command. Launch(), at the bottom, has the steps.
//
// Runs as: the session's user, from its first instruction. So every path that a client names is
// opened with that user's rights, and never with root's.
//
// supervisor/ipc/launch_messages.h says how it is started and how it answers.

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <utility>

#include "supervisor/helpers/launch/inherit.h"
#include "supervisor/helpers/launch/program.h"
#include "supervisor/helpers/launch/release_0_1.h"
#include "supervisor/helpers/launch/report.h"
#include "supervisor/helpers/launch/sandbox.h"
#include "supervisor/ipc/channel.h"
#include "supervisor/ipc/launch_rules.h"

namespace ptyd {
namespace {

struct ReceivedOrder {
  std::array<UniqueFd, kLaunchFdCount> fds;
  DaemonRelease release = DaemonRelease::kPresent;
};

ReceivedOrder ReceiveOrder(const ipc::PacketSocket& input) {
  ReceivedOrder order;
  std::array<char, ipc::kMaxHeadBytes> buffer;
  const std::string_view packet = input.ReceivePacket(buffer, order.fds).message;
  if (packet == release_0_1::kLaunchOrder) order.release = DaemonRelease::k0_1;
  const bool understood = order.release == DaemonRelease::k0_1 || ipc::Decode<ToLauncher>(packet);
  if (!understood || !order.fds.back()) {
    FailLaunch(LaunchReport::kFailed, 0, "only ptyd can start this program; use ptyctl run");
  }
  return order;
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

void TakeTerminal(int terminal) {
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    Require(dup2(terminal, standard), "cannot open the terminal");
  }
  if (getsid(0) != getpid()) Require(setsid(), "cannot start a session");
  Require(ioctl(terminal, TIOCSCTTY, 0), "cannot take the terminal");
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

// All later checks are of the directory that was entered, so a change to its path gains nothing.
void EnterDirectory(const LaunchRecord& record) {
  struct stat status {};
  if (chdir(record.cwd.c_str()) < 0 || stat(".", &status) < 0) {
    const int error = errno;
    FailLaunch(LaunchReport::kBadDirectory, error, "cannot enter " + record.cwd);
  }
  const LaunchRecord::Identity entered{.device = status.st_dev, .inode = status.st_ino};
  if (record.cwd_identity && *record.cwd_identity != entered) {
    FailLaunch(LaunchReport::kBadDirectory, 0,
               record.cwd + " is no longer the directory that was approved");
  }
}

void ApplyDirectoryRules(const LaunchRecord& record) {
  if (record.rules.directories.empty() && !record.rules.sandbox) return;
  const std::optional<std::string> directory = RealPath(".");
  if (!directory) {
    const int error = errno;
    FailLaunch(LaunchReport::kBadDirectory, error, "cannot resolve " + record.cwd);
  }
  if (const auto refusal = CheckDirectory(record.rules, *directory)) {
    DenyLaunch(record, refusal->key, refusal->reason);
  }
  EnterSandbox(record.rules, *directory);
}

[[noreturn]] void RunTrial(const LaunchRecord& record) {
  EnterSandbox(record.rules, "");
  AdoptLimits(record.inheritance);
  EndTrial();
}

[[noreturn]] void Launch() {
  // Never destroyed, as this function does not return. The terminal takes its place as input.
  const ipc::PacketSocket input{UniqueFd(STDIN_FILENO), ipc::Blocking::kNo};
  ReceivedOrder order = ReceiveOrder(input);
  ReportTo(std::move(order.fds[kReportFd]), order.release);
  ResetSignals();
  TakeTerminal(order.fds[kTerminalFd].get());
  Require(close_range(STDERR_FILENO + 1, UINT_MAX, CLOSE_RANGE_CLOEXEC), "cannot close files");
  LaunchRecord record = ReadLaunchRecord(order.fds[kRecordFd].get(), order.release);
  AdoptLoginUid(record.inheritance);
  if (record.trial) RunTrial(record);
  const ProgramList programs(record.rules);
  EnterDirectory(record);
  ApplyDirectoryRules(record);
  umask(record.umask);
  ExecuteProgram(record, programs);
}

}  // namespace
}  // namespace ptyd

int main() { ptyd::Launch(); }
