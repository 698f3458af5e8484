#include "supervisor/daemon/session/launch.h"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/io.h"
#include "base/socket.h"
#include "proto/errors.h"
#include "supervisor/ipc/launch_handshake.h"

namespace ptyd {
namespace {

// It includes the wait behind the same user's other starts.
constexpr std::chrono::seconds kLaunchDeadline{45};

absl::StatusOr<UniqueFd> SealedMemfd(std::string_view content) {
  UniqueFd fd(memfd_create("ptyd-launch", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!fd) return ErrnoError(errno, "memfd_create");
  PTYD_RETURN_IF_ERROR(WriteAll(fd.get(), content));
  constexpr int kAllSeals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE | F_SEAL_SEAL;
  if (fcntl(fd.get(), F_ADD_SEALS, kAllSeals) < 0 || lseek(fd.get(), 0, SEEK_SET) < 0) {
    return ErrnoError(errno, "cannot seal the launch record");
  }
  return fd;
}

wire::Error::Reason LaunchFailureReason(int32_t kind) {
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
  const std::string_view what(report.what, strnlen(report.what, sizeof(report.what)));
  const wire::Error::Reason reason = LaunchFailureReason(report.kind);
  return report.error == 0 ? MakeError(reason, what)
                           : WithReason(reason, ErrnoError(report.error, what));
}

// Gives the message's size as recv(2) does. The buffer has no room for descriptors, so any that a
// hostile launcher attaches are dropped by the kernel.
ssize_t ReceiveReport(int socket, LaunchReport& report, pid_t& sender) {
  iovec content{&report, sizeof(report)};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(ucred))> control{};
  msghdr message{.msg_iov = &content,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
  const ssize_t size = recvmsg(socket, &message, MSG_DONTWAIT);
  ucred credentials{};
  std::memcpy(&credentials, control.data() + CMSG_LEN(0), sizeof(credentials));
  sender = credentials.pid;
  return size;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Launch>> Launch::Prepare(Loop& loop, std::string_view record,
                                                        const Pty& pty, Done done) {
  PTYD_ASSIGN_OR_RETURN(const UniqueFd record_fd, SealedMemfd(record));
  PTYD_ASSIGN_OR_RETURN(const UniqueFd terminal, pty.OpenSlave());
  PTYD_ASSIGN_OR_RETURN(SocketPair input, MakeSocketPair(SOCK_SEQPACKET));
  PTYD_ASSIGN_OR_RETURN(SocketPair reports, MakeSocketPair(SOCK_SEQPACKET));
  const int on = 1;
  if (setsockopt(reports.ours.get(), SOL_SOCKET, SO_PASSCRED, &on, sizeof(on)) < 0) {
    return ErrnoError(errno, "SO_PASSCRED");
  }
  std::array<int, kLaunchFdCount> fds{};
  fds[kRecordFd] = record_fd.get();
  fds[kTerminalFd] = terminal.get();
  fds[kReportFd] = reports.theirs.get();
  PTYD_RETURN_IF_ERROR(SendWithFds(input.ours.get(), "L", fds));

  std::unique_ptr<Launch> launch(new Launch(std::move(done)));
  Launch* self = launch.get();
  launch->launcher_socket_ = std::move(input.theirs);
  launch->reports_ = std::move(reports.ours);
  PTYD_ASSIGN_OR_RETURN(launch->watch_,
                        loop.Watch(launch->reports_.get(), EPOLLIN, [self](uint32_t) {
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
  while (true) {
    LaunchReport report;
    pid_t sender = 0;
    const ssize_t size = ReceiveReport(reports_.get(), report, sender);
    if (size < 0 && errno == EAGAIN) return std::nullopt;
    if (size <= 0 && executing_) return *executing_;
    if (size <= 0) {
      // The launcher never ran, or died. The back end is about to say why.
      watch_.reset();
      return std::nullopt;
    }
    if (report.kind != LaunchReport::kExecuting) return LaunchFailure(report);
    if (executing_) return absl::InternalError("the launcher reported two execs");
    executing_ = sender;
  }
}

void Launch::Finish(absl::StatusOr<pid_t> result) {
  watch_.reset();
  deadline_.reset();
  std::exchange(done_, nullptr)(std::move(result));
}

}  // namespace ptyd
