#include "client/cli/pipes/piped_run.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <optional>
#include <string>
#include <utility>
#include <variant>

#include "base/io.h"
#include "client/cli/sandbox/request_bell.h"
#include "client/cli/signals.h"
#include "client/command_line/print.h"
#include "client/outlet/outlet.h"
#include "proto/limits.h"

namespace ptyd::cli {
namespace {

// Several writes of this size are on their way at once.
constexpr size_t kPipedWriteBytes = 256 * kKiB;
// A shell sends no signal when it brings a running job to the foreground.
constexpr int kBackgroundPollMs = 200;
// Time to reconnect, since ssh is in our process group.
constexpr std::chrono::seconds kForwardingPatience{10};

bool IsSameFile(int one, int other) {
  struct stat first {};
  struct stat second {};
  return fstat(one, &first) == 0 && fstat(other, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

// Our standard input, on its way to the command.
class InputFeed {
 public:
  explicit InputFeed(Stream& stream) : stream_(stream), buffer_(kPipedWriteBytes, '\0') {}

  bool has_room() const { return !ended_ && filled_ < buffer_.size(); }
  // To read a terminal from there would stop us, for input that the command may never want.
  bool in_background() const {
    const pid_t foreground = is_terminal_ ? tcgetpgrp(STDIN_FILENO) : -1;
    return foreground > 0 && foreground != getpgrp();
  }

  absl::Status Read() {
    const ssize_t count = read(STDIN_FILENO, &buffer_[filled_], buffer_.size() - filled_);
    if (count < 0 && (errno == EINTR || errno == EAGAIN)) return absl::OkStatus();
    // nohup leaves an input that is open only for writing.
    if (count < 0 && errno != EBADF) return ErrnoError(errno, "standard input");
    if (count > 0) filled_ += static_cast<size_t>(count);
    ended_ = count <= 0;
    return absl::OkStatus();
  }

  // A line goes at once. While the command is behind, what is read is gathered into large writes.
  absl::Status Send() {
    const size_t queued = stream_.queued_input();
    if (done_ || (queued > 0 && has_room()) || queued + filled_ > kMaxWriteBytes) {
      return absl::OkStatus();
    }
    PTYD_RETURN_IF_ERROR(stream_.Type({buffer_.data(), std::exchange(filled_, 0)}));
    done_ = ended_;
    return ended_ ? stream_.EndInput() : absl::OkStatus();
  }

  // The command takes no more. Whoever writes to us finds that out as they would from it.
  absl::Status Close() {
    done_ = ended_ = true;
    return ReplaceByNull(STDIN_FILENO);
  }

 private:
  Stream& stream_;
  const bool is_terminal_ = isatty(STDIN_FILENO) != 0;
  std::string buffer_;
  size_t filled_ = 0;
  bool ended_ = false;
  bool done_ = false;
};

// One poll loop, in which nothing waits for a reader or for the command. Output is acknowledged
// once it is written, so the stream's window limits what waits here.
class PipedRun {
 public:
  PipedRun(Client& client, Stream& stream, const PipedRunOptions& options, Outlet out, Outlet err,
           Pipe signal_pipe)
      : client_(client),
        stream_(stream),
        bell_(client, stream.session()),
        signals_(std::move(signal_pipe),
                 {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGTSTP, SIGUSR1, SIGUSR2, SIGALRM}),
        input_(stream),
        out_(std::move(out)),
        own_err_(std::move(err)),
        err_(IsSameFile(STDOUT_FILENO, STDERR_FILENO) ? out_ : own_err_),
        may_close_output_(!options.keep_output_open && &err_ != &out_) {}

  absl::StatusOr<AttachEnd> Run() {
    if (bell_.IsDue()) err_.Add("\a");
    while (fatal_signal_ == 0) {
      PTYD_RETURN_IF_ERROR(TakeEvents());
      if (!stream_end_) PTYD_RETURN_IF_ERROR(input_.Send());
      PTYD_RETURN_IF_ERROR(WriteOutput());
      if (fatal_signal_ != 0) break;
      if (stream_end_ && all_written()) {
        PTYD_RETURN_IF_ERROR(*stream_end_);
        return AttachEnd{AttachEnd::Cause::kExited, forwarded_, incomplete_};
      }
      PTYD_RETURN_IF_ERROR(Await());
    }
    return AttachEnd{AttachEnd::Cause::kSignal, fatal_signal_, incomplete_};
  }

 private:
  bool all_written() const { return out_.empty() && err_.empty(); }

  absl::Status TakeEvents() {
    while (!stream_end_) {
      const absl::StatusOr<std::optional<Event>> next = stream_.Next(kNoWait);
      if (next.ok() && !next->has_value()) break;
      if (!next.ok() || std::holds_alternative<event::Ended>(**next)) {
        stream_end_ = next.status();
      } else {
        PTYD_RETURN_IF_ERROR(OnEvent(**next));
      }
    }
    return absl::OkStatus();
  }

  absl::Status OnEvent(const Event& event) {
    if (const auto* output = std::get_if<event::Output>(&event)) {
      (output->standard_error ? err_ : out_).Add(output->data);
    } else if (const auto* gap = std::get_if<Gap>(&event)) {
      incomplete_ = true;
      err_.Add(GapWarningText(*gap));
    } else if (const auto* typed = std::get_if<event::Typed>(&event)) {
      const absl::Status& status = typed->written.status();
      if (GetErrorReason(status) == ErrorReason::kSessionEnded) return input_.Close();
      return Annotate(status, "input was lost, so the command gets no more");
    }
    return absl::OkStatus();
  }

  absl::Status WriteOutput() {
    absl::Status written = Annotate(own_err_.Write(), "standard error");
    written.Update(Annotate(out_.Write(), "standard output"));
    if (GetErrno(written) == EPIPE) {
      fatal_signal_ = SIGPIPE;
      return absl::OkStatus();
    }
    PTYD_RETURN_IF_ERROR(written);
    const uint64_t cursor = stream_.cursor();
    stream_.Ack(cursor - std::min<uint64_t>(cursor, out_.size() + own_err_.size()));
    const SessionInfo& session = stream_.session();
    const bool ended = session.output_ended && cursor >= session.cursor && out_.empty();
    return ended && std::exchange(may_close_output_, false) ? ReplaceByNull(STDOUT_FILENO)
                                                            : absl::OkStatus();
  }

  absl::Status Await() {
    const bool wants_input = !stream_end_ && input_.has_room();
    const bool in_background = wants_input && input_.in_background();
    std::array<pollfd, 6> fds{
        {{.fd = wants_input && !in_background ? STDIN_FILENO : -1, .events = POLLIN},
         {.fd = signals_.fd(), .events = POLLIN},
         {.fd = bell_.fd(), .events = POLLIN},
         {.fd = stream_end_ ? -1 : stream_.fd(), .events = POLLIN},
         out_.room(),
         own_err_.room()}};
    if (poll(fds.data(), fds.size(), in_background ? kBackgroundPollMs : -1) < 0) {
      return errno == EINTR ? absl::OkStatus() : ErrnoError(errno, "poll");
    }
    if (fds[2].revents != 0 && bell_.IsDue()) err_.Add("\a");
    if (fds[1].revents == 0) return fds[0].revents != 0 ? input_.Read() : absl::OkStatus();
    OnSignal(signals_.Take().value_or(0));
    return absl::OkStatus();
  }

  void OnSignal(int signal) {
    if (signal == SIGINT || signal == SIGQUIT) {
      Interrupt(signal);
    } else if (signal == SIGUSR1 || signal == SIGUSR2) {
      Send(signal, SignalTarget::kMain).IgnoreError();
    } else if (signal == SIGTSTP) {
      // The kernel ignores TSTP for a command that no shell could resume.
      Send(SIGSTOP, SignalTarget::kAll).IgnoreError();
      std::raise(SIGSTOP);
      Send(SIGCONT, SignalTarget::kAll).IgnoreError();
    } else {
      fatal_signal_ = signal;
    }
  }

  // With no command left to take it, an interrupt is meant for us.
  void Interrupt(int signal) {
    forwarded_ = signal;
    const absl::Status sent = Send(signal, SignalTarget::kForeground);
    const bool about_to_end = GetErrorReason(sent) == ErrorReason::kSessionEnded && all_written();
    if (!sent.ok() && !about_to_end) fatal_signal_ = signal;
  }

  absl::Status Send(int signal, SignalTarget target) {
    return client_.With({.timeout = kForwardingPatience})
        .Signal(stream_.session().id, signal, target);
  }

  Client& client_;
  Stream& stream_;
  RequestBell bell_;
  const SignalQueue signals_;
  InputFeed input_;
  Outlet out_;
  Outlet own_err_;
  // Under 2>&1 this is `out_`, so that the two streams keep their order. Otherwise a reader that
  // stalls one does not hold up the other.
  Outlet& err_;
  bool may_close_output_;

  // How the stream ended, which is told once its output is written.
  std::optional<absl::Status> stream_end_;
  int forwarded_ = 0;
  int fatal_signal_ = 0;
  bool incomplete_ = false;
};

}  // namespace

absl::StatusOr<AttachEnd> RunPiped(Client& client, Stream& stream, const PipedRunOptions& options) {
  PTYD_ASSIGN_OR_RETURN(Pipe signal_pipe, MakePipe());
  PTYD_ASSIGN_OR_RETURN(Outlet out, Outlet::Create(STDOUT_FILENO));
  PTYD_ASSIGN_OR_RETURN(Outlet err, Outlet::Create(STDERR_FILENO));
  return PipedRun(client, stream, options, std::move(out), std::move(err), std::move(signal_pipe))
      .Run();
}

absl::Status ReplaceByNull(int stream) {
  PTYD_ASSIGN_OR_RETURN(const UniqueFd null, OpenFile("/dev/null", O_RDWR));
  return dup2(null.get(), stream) < 0 ? ErrnoError(errno, "dup2") : absl::OkStatus();
}

}  // namespace ptyd::cli
