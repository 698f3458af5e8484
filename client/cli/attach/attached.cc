#include "client/cli/attach/attached.h"

#include <poll.h>
#include <sys/ttydefaults.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "client/cli/attach/detach_keys.h"
#include "client/cli/attach/session_input.h"
#include "client/cli/attach/session_output.h"
#include "client/cli/sandbox/request_bell.h"
#include "client/cli/signals.h"
#include "client/command_line/tty.h"
#include "proto/limits.h"

namespace ptyd::cli {
namespace {

using std::chrono::milliseconds;

constexpr size_t kInputReadBytes = 64 * kKiB;
// A shell sends no signal when it brings a running job to the foreground.
constexpr milliseconds kForegroundCheck{200};
// After an interrupt, how long output may stand still before we ask what became of the command.
constexpr milliseconds kStallAfterInterrupt{500};

int MillisecondsUntil(Deadline deadline) {
  if (deadline == kNoDeadline) return -1;
  const auto left = std::chrono::ceil<milliseconds>(deadline - Deadline::clock::now());
  return static_cast<int>(std::max(left, milliseconds(0)).count());
}

// One poll loop, so that a key costs one read and one send. Nothing in it waits for a reader.
class Attachment {
 public:
  Attachment(Client& client, Viewer& viewer, const AttachOptions& options, SessionOutput& output,
             Pipe signal_pipe)
      : client_(client),
        viewer_(viewer),
        options_(options),
        bell_(client, viewer.session()),
        signals_(std::move(signal_pipe), {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGTSTP,
                                          SIGCONT, SIGWINCH, SIGUSR1, SIGUSR2, SIGALRM}),
        input_(viewer),
        output_(output) {}

  absl::StatusOr<AttachEnd> Run() {
    absl::StatusOr<AttachEnd> end = Loop();
    if (!EndedInOrder()) {
      output_.RestoreTerminal(/*new_line=*/!end_ || end_->cause == AttachEnd::Cause::kDetached);
    }
    if (end.ok()) end->incomplete = lost_keys_ || output_.incomplete();
    return end;
  }

 private:
  absl::StatusOr<AttachEnd> Loop() {
    FollowSize();
    if (bell_.IsDue()) output_.Ring();
    while (!end_) {
      if (!options_.piped_input) raw_.Enter();
      PTYD_RETURN_IF_ERROR(TakeEvents());
      if (!viewer_.stream_ended()) PTYD_RETURN_IF_ERROR(input_.Send());
      PTYD_ASSIGN_OR_RETURN(const bool more, MoveOutput());
      if (!end_) PTYD_RETURN_IF_ERROR(Await(more ? 0 : MillisecondsUntil(NextTurn())));
    }
    return *end_;
  }

  bool EndedInOrder() const {
    if (!options_.from_start || !end_ || end_->cause != AttachEnd::Cause::kExited) return false;
    const Outcome::Result result = viewer_.session().outcome.value_or(Outcome{}).result;
    return result == Outcome::Result::kSuccess || result == Outcome::Result::kExitCode;
  }

  absl::Status TakeEvents() {
    while (const std::optional<event::InputLost> lost = viewer_.ReadAhead()) {
      PTYD_RETURN_IF_ERROR(OnInputLost(lost->cause));
    }
    return absl::OkStatus();
  }

  absl::Status OnInputLost(const absl::Status& status) {
    // An EOF is repeated anyway.
    if (input_.sent_eof()) return absl::OkStatus();
    if (options_.piped_input)
      return Annotate(status, "input was lost, so the command gets no more");
    lost_keys_ = true;
    output_.Warn(ToStd(Annotate(status, "input").message()));
    return absl::OkStatus();
  }

  // One write, so that a flood cannot hold up a Ctrl-C. Returns whether more can be done at once.
  absl::StatusOr<bool> MoveOutput() {
    absl::StatusOr<bool> more = output_.Move();
    if (GetErrno(more.status()) == EPIPE) {
      EndBy(SIGPIPE);
      return false;
    }
    if (more.ok() && output_.empty() && viewer_.stream_ended()) {
      end_ = {AttachEnd::Cause::kExited, forwarded_};
    }
    return more;
  }

  bool WantsInput() const { return (options_.piped_input || raw_.entered()) && input_.has_room(); }

  Deadline NextTurn() const {
    const bool in_background = !options_.piped_input && !raw_.entered();
    return std::min({in_background ? After(kForegroundCheck) : kNoDeadline,
                     viewer_.stream_ended() ? kNoDeadline : input_.next_send(), StallDeadline()});
  }

  absl::Status Await(int timeout_ms) {
    std::array<pollfd, 5> fds{{{.fd = WantsInput() ? STDIN_FILENO : -1, .events = POLLIN},
                               {.fd = signals_.fd(), .events = POLLIN},
                               {.fd = viewer_.stream_ended() ? -1 : viewer_.fd(), .events = POLLIN},
                               output_.room(),
                               {.fd = bell_.fd(), .events = POLLIN}}};
    if (poll(fds.data(), fds.size(), timeout_ms) < 0) {
      return errno == EINTR ? absl::OkStatus() : ErrnoError(errno, "poll");
    }
    if (fds[4].revents != 0 && bell_.IsDue()) output_.Ring();
    if (fds[1].revents != 0) {
      OnSignal(signals_.Take().value_or(0));
    } else if (fds[0].revents != 0) {
      return ReadInput();
    } else if (fds[3].fd < 0 || fds[3].revents != 0) {
      if (interrupted_at_) interrupted_at_ = Deadline::clock::now();
    } else if (StallDeadline() <= Deadline::clock::now()) {
      EndIfInterrupted();
    }
    return absl::OkStatus();
  }

  absl::Status ReadInput() {
    std::array<char, kInputReadBytes> buffer;
    const ssize_t count = read(STDIN_FILENO, buffer.data(), buffer.size());
    if (count < 0 && (errno == EINTR || errno == EAGAIN)) return absl::OkStatus();
    const std::string_view data(buffer.data(), static_cast<size_t>(std::max<ssize_t>(count, 0)));
    if (!options_.piped_input) return TypeKeys(data);
    // nohup leaves an input that is open only for writing.
    if (count < 0 && errno != EBADF) return ErrnoError(errno, "standard input");
    pollfd more{.fd = STDIN_FILENO, .events = POLLIN};
    data.empty() ? input_.EndData() : input_.AddData(data, /*more=*/poll(&more, 1, 0) > 0);
    return absl::OkStatus();
  }

  // No keys means that the terminal has hung up.
  absl::Status TypeKeys(std::string_view keys) {
    if (keys.empty()) EndBy(SIGHUP);
    const std::string typed = detach_keys_.Filter(keys);
    if (detach_keys_.detached()) end_ = {AttachEnd::Cause::kDetached};
    if (options_.forward_interrupts && typed.find(CINTR) != std::string::npos) {
      NoteInterrupt(SIGINT);
    }
    if (options_.read_only || viewer_.stream_ended()) return absl::OkStatus();
    input_.AddKeys(typed);
    return input_.Send();
  }

  void OnSignal(int signal) {
    if (signal == SIGWINCH || signal == SIGCONT) {
      FollowSize();
    } else if (signal == SIGTSTP) {
      raw_.Leave();
      std::raise(SIGSTOP);
    } else if (options_.forward_interrupts && (signal == SIGINT || signal == SIGQUIT)) {
      Forward(signal);
    } else if (signal != 0) {
      EndBy(signal);
    }
  }

  void Forward(int signal) {
    // Time to reconnect, since ssh is in our process group.
    constexpr std::chrono::seconds kPatience{10};
    forwarded_ = signal;
    const absl::Status sent = client_.With({.timeout = kPatience})
                                  .Signal(viewer_.session().id, signal, SignalTarget::kForeground);
    if (!sent.ok() && GetErrorReason(sent) != ErrorReason::kSessionEnded) EndBy(signal);
    NoteInterrupt(signal);
  }

  // With no command left to take it, an interrupt is meant for us.
  void NoteInterrupt(int signal) {
    interrupted_at_ = Deadline::clock::now();
    if (command_ended_ && !output_.empty()) EndBy(signal);
  }

  Deadline StallDeadline() const {
    return interrupted_at_ && !output_.empty() ? *interrupted_at_ + kStallAfterInterrupt
                                               : kNoDeadline;
  }

  // The stream reports the end only after the output, which is stalled. So ask the supervisor.
  void EndIfInterrupted() {
    const absl::StatusOr<SessionInfo> session =
        client_.With({.timeout = 2 * kStallAfterInterrupt}).Status(viewer_.session().id);
    interrupted_at_ = Deadline::clock::now();
    if (!session.ok() || !session->outcome) return;
    interrupted_at_.reset();
    command_ended_ = true;
    const int signal = session->outcome->exit_signal().value_or(0);
    if (signal == SIGINT || signal == SIGQUIT) EndBy(signal);
  }

  void FollowSize() {
    if (!options_.follow_size) return;
    if (const auto size = OwnTerminalSize()) viewer_.SetSize(*size, OwnTerminalPixels());
  }

  void EndBy(int signal) { end_ = {AttachEnd::Cause::kSignal, signal}; }

  Client& client_;
  Viewer& viewer_;
  const AttachOptions& options_;
  RequestBell bell_;
  // Before `raw_`, so that no signal can end us until the terminal is restored.
  const SignalQueue signals_;
  RawMode raw_;
  DetachKeys detach_keys_;
  SessionInput input_;
  SessionOutput& output_;

  std::optional<AttachEnd> end_;
  bool lost_keys_ = false;
  int forwarded_ = 0;
  // The last interrupt, or the last progress of the output since then.
  std::optional<Deadline> interrupted_at_;
  // The command has ended, not by an interrupt, and some of its output is still unwritten.
  bool command_ended_ = false;
};

}  // namespace

absl::StatusOr<AttachEnd> RunAttached(Client& client, Viewer& viewer,
                                      const AttachOptions& options) {
  PTYD_ASSIGN_OR_RETURN(Pipe signal_pipe, MakePipe());
  PTYD_ASSIGN_OR_RETURN(Outlet out, Outlet::Create(STDOUT_FILENO));
  PTYD_ASSIGN_OR_RETURN(Outlet err, Outlet::Create(STDERR_FILENO));
  SessionOutput output(viewer, std::move(out), std::move(err));
  return Attachment(client, viewer, options, output, std::move(signal_pipe)).Run();
}

}  // namespace ptyd::cli
