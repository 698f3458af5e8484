#include "client/cli/attach/attached.h"

#include <poll.h>
#include <sys/ttydefaults.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "client/cli/attach/echo_wait.h"
#include "client/cli/attach/link_watch.h"
#include "client/cli/attach/loop_probe.h"
#include "client/cli/attach/place.h"
#include "client/cli/attach/session_input.h"
#include "client/cli/attach/session_output.h"
#include "client/cli/attach/suspend_key.h"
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
// Time to reconnect, since ssh is in our process group and gets our signals.
constexpr std::chrono::seconds kSignalPatience{10};
constexpr std::chrono::seconds kLastKeysPatience{1};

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
        keys_(options.detach_keys),
        input_(viewer),
        output_(output),
        link_(options.piped_input ? "" : client.endpoint().host, viewer, input_, output),
        suspend_key_(client, viewer.session().id) {
    viewer.InspectOutput([this](std::string_view bytes) { return Inspect(bytes); });
  }
  Attachment(const Attachment&) = delete;
  Attachment& operator=(const Attachment&) = delete;
  ~Attachment() { viewer_.InspectOutput(nullptr); }

  absl::StatusOr<AttachEnd> Run() {
    absl::StatusOr<AttachEnd> end = Loop();
    if (!EndedInOrder()) {
      output_.RestoreTerminal(/*new_line=*/!end_ || end_->cause == AttachEnd::Cause::kDetached);
    }
    // Leaving would withdraw the keys that came just before the detach.
    if (end.ok() && end->cause == AttachEnd::Cause::kDetached && !viewer_.stream_ended()) {
      input_.Finish(After(kLastKeysPatience));
    }
    if (end.ok()) end->incomplete = lost_keys_ || output_.incomplete();
    return end;
  }

 private:
  absl::StatusOr<AttachEnd> Loop() {
    FollowSize();
    if (bell_.IsDue()) output_.Ring();
    if (!options_.from_start) output_.Add(loop_probe_.mark());
    while (!end_) {
      if (suspend_key_.IsTimeToSuspend()) Suspend(/*by_key=*/true);
      TakeTerminal();
      PTYD_RETURN_IF_ERROR(TakeEvents());
      if (end_) break;
      if (!viewer_.stream_ended()) PTYD_RETURN_IF_ERROR(input_.Send());
      link_.Check();
      PTYD_ASSIGN_OR_RETURN(const bool more, MoveOutput());
      if (looped_) return WouldLoop(viewer_.session());
      if (!end_) PTYD_RETURN_IF_ERROR(Await(more ? 0 : MillisecondsUntil(NextTurn())));
    }
    return *end_;
  }

  // Not while we are a background job.
  void TakeTerminal() {
    if (!options_.piped_input) raw_.Enter();
    if (!InBackground() && std::exchange(terminal_lent_, false)) viewer_.Return();
  }

  bool InBackground() const { return !options_.piped_input && !raw_.entered(); }

  size_t Inspect(std::string_view output) {
    suspend_key_.OnOutput(output);
    if (!options_.from_start && loop_probe_.FindsMarkIn(output)) looped_ = true;
    return 0;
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
    // Not after the backlog: the terminal to be detached is often one that has stalled.
    if (!viewer_.stream_ended()) return absl::OkStatus();
    if (const absl::Status failure = viewer_.failure();
        GetErrorReason(failure) == ErrorReason::kDetached) {
      end_ = {.cause = AttachEnd::Cause::kDetached, .farewell = std::string(failure.message())};
    }
    return absl::OkStatus();
  }

  absl::Status OnInputLost(const absl::Status& status) {
    // An EOF is repeated anyway.
    if (input_.sent_eof()) return absl::OkStatus();
    if (options_.piped_input)
      return Annotate(status, "input was lost, so the command gets no more");
    if (GetErrorReason(status) == ErrorReason::kTimedOut) {
      link_.OnLateKeys();
      return absl::OkStatus();
    }
    lost_keys_ = true;
    output_.Warn(ToStd(Annotate(status, "input").message()));
    return absl::OkStatus();
  }

  // One write, so that a flood cannot hold up a Ctrl-C. Returns whether more can be done at once.
  absl::StatusOr<bool> MoveOutput() {
    const Deadline too_long = After(kRemoteKeyLifetime);
    absl::StatusOr<bool> more = output_.Move();
    // A redraw waits for the link, and the keys of that time wait in our terminal.
    if (Deadline::clock::now() > too_long) link_.OnLateKeys();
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
    return std::min({InBackground() ? After(kForegroundCheck) : kNoDeadline,
                     viewer_.stream_ended() ? kNoDeadline : input_.next_send(), StallDeadline(),
                     keys_.flush_time(), link_.next_check(), suspend_key_.next_check()});
  }

  absl::Status Await(int timeout_ms) {
    std::array<pollfd, 5> fds{{{.fd = WantsInput() ? STDIN_FILENO : -1, .events = POLLIN},
                               {.fd = signals_.fd(), .events = POLLIN},
                               {.fd = viewer_.stream_ended() ? -1 : viewer_.fd(), .events = POLLIN},
                               output_.room(),
                               {.fd = bell_.fd(), .events = POLLIN}}};
    if (timeout_ms != 0) echo_.StayAwakeFor(fds);
    if (poll(fds.data(), fds.size(), timeout_ms) < 0) {
      return errno == EINTR ? absl::OkStatus() : ErrnoError(errno, "poll");
    }
    if (fds[4].revents != 0 && bell_.IsDue()) output_.Ring();
    if (fds[1].revents != 0) {
      OnSignal(signals_.Take().value_or(0));
    } else if (fds[0].revents != 0) {
      return ReadInput();
    } else if (keys_.flush_time() <= Deadline::clock::now()) {
      return TypeKeys(keys_.Flush());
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
    // No keys means that the terminal has hung up.
    if (!options_.piped_input && data.empty()) EndBy(SIGHUP);
    if (!options_.piped_input) return TypeKeys(keys_.Filter(data));
    // nohup leaves an input that is open only for writing.
    if (count < 0 && errno != EBADF) return ErrnoError(errno, "standard input");
    pollfd more{.fd = STDIN_FILENO, .events = POLLIN};
    data.empty() ? input_.EndData() : input_.AddData(data, /*more=*/poll(&more, 1, 0) > 0);
    return absl::OkStatus();
  }

  absl::Status TypeKeys(const KeyFilter::Keys& keys) {
    if (keys.detach) {
      end_ = {.cause = AttachEnd::Cause::kDetached,
              .farewell = "detached from " + viewer_.session().id};
    }
    if (options_.forward_interrupts && keys.interrupt) NoteInterrupt(SIGINT);
    if (keys.bytes.empty() || options_.read_only || viewer_.stream_ended() || !link_.AdmitKeys()) {
      return absl::OkStatus();
    }
    if (options_.from_start && keys.suspend) suspend_key_.OnKey();
    if (keys.typed_on) suspend_key_.OnOtherKey();
    input_.AddKeys(keys.bytes);
    echo_.OnKey();
    return input_.Send();
  }

  void OnSignal(int signal) {
    if (signal == SIGWINCH || signal == SIGCONT) {
      FollowSize();
    } else if (signal == SIGTSTP) {
      Suspend(/*by_key=*/false);
    } else if (options_.forward_interrupts && (signal == SIGINT || signal == SIGQUIT)) {
      Forward(signal);
    } else if (signal != 0) {
      EndBy(signal);
    }
  }

  // Returns once we are continued. A TSTP from our terminal has stopped ssh too, so then a remote
  // command cannot be reached.
  void Suspend(bool by_key) {
    const bool with_command = options_.from_start && (by_key || client_.endpoint().host.empty());
    if (with_command) SignalCommand(SIGSTOP);
    output_.LendTerminal();
    terminal_lent_ = true;
    raw_.Leave();
    SuspendSelf(/*whole_job=*/by_key);
    // Before the command can draw, or ask the terminal anything.
    TakeTerminal();
    FollowSize();
    if (with_command) SignalCommand(SIGCONT);
  }

  void SignalCommand(int signal) {
    const absl::Status sent = client_.With({.timeout = kSignalPatience})
                                  .Signal(viewer_.session().id, signal, SignalTarget::kAll);
    if (sent.ok() || GetErrorReason(sent) == ErrorReason::kSessionEnded) return;
    output_.Warn(ToStd(Annotate(sent, "cannot send the command " + SignalName(signal)).message()));
  }

  void Forward(int signal) {
    forwarded_ = signal;
    const absl::Status sent = client_.With({.timeout = kSignalPatience})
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
  KeyFilter keys_;
  SessionInput input_;
  SessionOutput& output_;
  EchoWait echo_;
  LinkWatch link_;
  SuspendKeyWatch suspend_key_;
  LoopProbe loop_probe_;

  std::optional<AttachEnd> end_;
  bool lost_keys_ = false;
  bool looped_ = false;
  // We were suspended, and have not set the terminal's modes again.
  bool terminal_lent_ = false;
  int forwarded_ = 0;
  // The last interrupt, or the last progress of the output since then.
  std::optional<Deadline> interrupted_at_;
  // The command has ended, not by an interrupt, and some of its output is still unwritten.
  bool command_ended_ = false;
};

}  // namespace

WatchOptions ForOwnTerminal(const Client& client, WatchOptions watch) {
  watch.place = OwnPlace(client.endpoint());
  if (!client.endpoint().host.empty()) watch.key_lifetime = kRemoteKeyLifetime;
  return watch;
}

absl::StatusOr<AttachEnd> RunAttached(Client& client, Viewer& viewer,
                                      const AttachOptions& options) {
  PTYD_ASSIGN_OR_RETURN(Pipe signal_pipe, MakePipe());
  PTYD_ASSIGN_OR_RETURN(Outlet out, Outlet::Create(STDOUT_FILENO));
  PTYD_ASSIGN_OR_RETURN(Outlet err, Outlet::Create(STDERR_FILENO));
  SessionOutput output(viewer, /*repaints=*/!options.from_start, std::move(out), std::move(err));
  return Attachment(client, viewer, options, output, std::move(signal_pipe)).Run();
}

}  // namespace ptyd::cli
