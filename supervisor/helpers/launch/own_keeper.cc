#include "supervisor/helpers/launch/own_keeper.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <utility>
#include <variant>

#include "base/subprocess.h"
#include "supervisor/helpers/launch/report.h"
#include "supervisor/helpers/launch/sealed_self.h"
#include "supervisor/ipc/channel.h"
#include "supervisor/ipc/launch_messages.h"

namespace ptyd {
namespace {

using KeeperChannel = ipc::Channel<ToLauncher, FromLauncher>;

struct PacketPair {
  PacketPair() {
    std::array<int, 2> fds{};
    RequireForSandbox(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, fds.data()), "start");
    ours.Reset(fds[0]);
    theirs.Reset(fds[1]);
  }

  UniqueFd ours;
  UniqueFd theirs;
};

UniqueFd KeepersRecord(const LaunchRecord& record, const std::string& directory) {
  const std::string bytes = EncodeLaunchRecord({.argv = {kKeeperProgram},
                                                .cwd = record.trial ? record.cwd : directory,
                                                .profile = record.profile,
                                                .rules = record.rules,
                                                .trial = record.trial,
                                                .may_hand_over = record.may_hand_over});
  UniqueFd file(RequireForSandbox(memfd_create(kKeeperProgram, MFD_CLOEXEC), "start"));
  RequireForSandbox(write(file.get(), bytes.data(), bytes.size()), "start");
  return file;
}

// The keeper has no terminal: the launcher prints what it reports.
pid_t StartKeeper(int record, UniqueFd reports, UniqueFd welcome) {
  const UniqueFd no_terminal(open("/dev/null", O_RDWR | O_CLOEXEC));
  std::array<int, kLaunchFdCount> fds{};
  fds[kRecordFd] = record;
  fds[kTerminalFd] = no_terminal.get();
  fds[kReportFd] = reports.get();
  fds[kSandboxFd] = welcome.get();
  PacketPair input;
  const KeeperChannel orders(std::move(input.ours), ipc::Blocking::kYes);
  RequireForSandbox(orders.Send(LaunchOrder{}, fds) ? 0 : -1, "start");
  const std::string program = KeeperPath();
  const Subprocess keeper = StartSubprocess({.argv = {program}, .input = input.theirs.get()});
  if (keeper.error != 0) {
    FailLaunch(LaunchReport::kCannotConfine, keeper.error, "the sandbox cannot run " + program);
  }
  return keeper.pid;
}

}  // namespace

UniqueFd RunOwnKeeper(const LaunchRecord& record, const std::string& directory) {
  PacketPair reports;
  PacketPair welcome;
  const pid_t keeper = StartKeeper(KeepersRecord(record, directory).get(),
                                   std::move(reports.theirs), std::move(welcome.theirs));
  const KeeperChannel channel(std::move(reports.ours), ipc::Blocking::kYes);
  std::array<char, ipc::kMaxHeadBytes + kMaxLaunchFailureBytes> buffer;
  const ipc::Received<FromLauncher> received = channel.Receive(buffer);
  if (received.status != ipc::Arrival::kMessage) {
    FailLaunch(LaunchReport::kCannotConfine, 0, "ptyd-keeper ended before it made the sandbox");
  }
  const auto& report = std::get<LaunchReport>(received.message);
  if (report.kind != LaunchReport::kExecuting) FailLaunch(report.kind, report.error, report.what);
  waitpid(keeper, nullptr, 0);
  return std::move(welcome.ours);
}

}  // namespace ptyd
