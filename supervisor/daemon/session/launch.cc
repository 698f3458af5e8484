#include "supervisor/daemon/session/launch.h"

#include <sys/epoll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/socket.h"
#include "proto/errors.h"

namespace ptyd {
namespace {

// It includes the wait behind the same user's other starts.
constexpr std::chrono::seconds kLaunchDeadline{45};

wire::Error::Reason LaunchFailureReason(LaunchReport::Kind kind) {
  switch (kind) {
    case LaunchReport::kCommandNotFound:
      return wire::Error::COMMAND_NOT_FOUND;
    case LaunchReport::kCannotExecute:
      return wire::Error::CANNOT_EXECUTE;
    case LaunchReport::kBadDirectory:
      return wire::Error::BAD_DIRECTORY;
    case LaunchReport::kDenied:
      return wire::Error::DENIED;
    case LaunchReport::kCannotConfine:
      return wire::Error::UNSUPPORTED;
    default:
      return wire::Error::INTERNAL;
  }
}

absl::Status LaunchFailure(const LaunchReport& report) {
  const std::string_view what =
      report.what.substr(0, std::min(report.what.find('\0'), kMaxLaunchFailureBytes));
  const wire::Error::Reason reason = LaunchFailureReason(report.kind);
  return report.error == 0 ? MakeError(reason, what)
                           : WithReason(reason, ErrnoError(report.error, what));
}

// Gives a socket on which the order waits. The sending end is not needed again.
absl::StatusOr<UniqueFd> QueueLaunchOrder(const LaunchOrder& order, int record,
                                          std::span<const UniqueFd> streams, int reports,
                                          int sandbox) {
  PTYD_ASSIGN_OR_RETURN(SocketPair input, MakeSocketPair(SOCK_SEQPACKET));
  std::array<int, kLaunchFdCount> fds{};
  fds[kRecordFd] = record;
  fds[kTerminalFd] = streams.front().get();
  fds[kReportFd] = reports;
  fds[kSandboxFd] = sandbox;
  std::vector<int> given;
  for (const UniqueFd& output : streams.subspan(1)) given.push_back(output.get());
  given.insert(given.end(), fds.begin(), sandbox < 0 ? fds.begin() + kSandboxFd : fds.end());
  const ipc::Channel<ToLauncher, FromLauncher> channel(std::move(input.ours), ipc::Blocking::kNo);
  if (!channel.Send(order, given)) return ErrnoError(errno, "cannot queue the launch");
  return std::move(input.theirs);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Launch>> Launch::Prepare(Loop& loop, const LaunchOrder& order,
                                                        int record,
                                                        std::span<const UniqueFd> streams,
                                                        int sandbox, Done done) {
  PTYD_ASSIGN_OR_RETURN(SocketPair reports, MakeSocketPair(SOCK_SEQPACKET));
  RefuseDescriptors(reports.ours.get());
  std::unique_ptr<Launch> launch(new Launch(std::move(reports.ours), std::move(done)));
  if (!launch->reports_.IdentifySenders()) return ErrnoError(errno, "SO_PASSCRED");
  PTYD_ASSIGN_OR_RETURN(launch->launcher_socket_,
                        QueueLaunchOrder(order, record, streams, reports.theirs.get(), sandbox));
  Launch* self = launch.get();
  PTYD_ASSIGN_OR_RETURN(launch->watch_,
                        loop.Watch(launch->reports_.fd(), EPOLLIN, [self](uint32_t) {
                          if (auto result = self->ReadReports()) self->Finish(*std::move(result));
                        }));
  launch->deadline_ = loop.After(kLaunchDeadline, [self] {
    self->Finish(MakeError(wire::Error::TIMED_OUT,
                           absl::StrCat("the command did not start within the limit of ",
                                        kLaunchDeadline.count(), " s")));
  });
  return launch;
}

void Launch::Conclude(const absl::Status& cause) {
  std::optional<absl::StatusOr<pid_t>> result = watch_ ? ReadReports() : std::nullopt;
  Finish(result ? *std::move(result) : cause);
}

std::optional<absl::StatusOr<pid_t>> Launch::ReadReports() {
  std::array<char, ipc::kMaxHeadBytes + kMaxLaunchFailureBytes> buffer;
  while (true) {
    const ipc::Received<FromLauncher> received = reports_.Receive(buffer);
    if (received.status == ipc::Arrival::kNothingYet) return std::nullopt;
    if (received.status == ipc::Arrival::kMalformed) {
      return absl::InternalError("ptyd and ptyd-launch differ in version; restart ptyd");
    }
    if (received.status == ipc::Arrival::kClosed) {
      if (executing_) return *executing_;
      // The launcher never ran, or died. The back end is about to say why.
      watch_.reset();
      return std::nullopt;
    }
    const auto& report = std::get<LaunchReport>(received.message);
    if (report.kind != LaunchReport::kExecuting) return LaunchFailure(report);
    if (executing_) return absl::InternalError("the launcher reported two execs");
    executing_ = received.sender;
  }
}

void Launch::Finish(absl::StatusOr<pid_t> result) {
  watch_.reset();
  deadline_.reset();
  std::exchange(done_, nullptr)(std::move(result));
}

}  // namespace ptyd
