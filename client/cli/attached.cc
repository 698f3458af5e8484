#include "client/cli/attached.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "client/cli/detach_keys.h"
#include "client/cli/piped_input.h"
#include "client/cli/print.h"
#include "client/cli/signals.h"
#include "client/cli/tty.h"
#include "proto/limits.h"
#include "terminal/replay_filter.h"

namespace ptyd::cli {
namespace {

using std::chrono::milliseconds;

constexpr size_t kInputReadBytes = 64 * kKiB;
constexpr size_t kMaxInputBacklog = 512 * kKiB;
// A shell sends no signal when it brings a running job to the foreground.
constexpr milliseconds kForegroundCheck{200};
// A pipe gives EOF to every later reader, and a terminal only to one: so it is repeated.
constexpr milliseconds kFirstEofPause{50};
constexpr milliseconds kLongestEofPause{1000};
// How long a terminal that takes no output can keep us from leaving.
constexpr int kRestorePatienceMs = 1000;

// One poll loop, so that a key costs one read and one send.
class Attachment {
 public:
  Attachment(Client& client, Stream& stream, const AttachOptions& options, Pipe signal_pipe)
      : client_(client),
        stream_(stream),
        options_(options),
        signals_(std::move(signal_pipe), {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGTSTP,
                                          SIGCONT, SIGWINCH, SIGUSR1, SIGUSR2, SIGALRM}) {}

  absl::StatusOr<AttachEnd> Run() {
    if (options_.redraw) ShowRedraw(*options_.redraw);
    absl::StatusOr<AttachEnd> end = Loop();
    if (on_terminal_ && !EndedInOrder()) RestoreTerminal();
    return end;
  }

 private:
  absl::StatusOr<AttachEnd> Loop() {
    if (options_.follow_size) FollowSize();
    while (!end_) {
      if (!options_.piped_input) raw_.Enter();
      PTYD_ASSIGN_OR_RETURN(const bool progressed, MoveOutput());
      if (!end_) PTYD_RETURN_IF_ERROR(AwaitAndMoveInput(progressed ? 0 : PollTimeout()));
    }
    return *end_;
  }

  // A command that we ran from its start to its own end leaves the terminal as it meant to.
  bool EndedInOrder() const {
    if (options_.redraw || !end_ || end_->cause != AttachEnd::Cause::kExited) return false;
    const Outcome::Result result = stream_.session().outcome.value_or(Outcome{}).result;
    return result == Outcome::Result::kSuccess || result == Outcome::Result::kExitCode;
  }

  void RestoreTerminal() {
    std::string reset(unwritten_.empty() ? 0 : 1, terminal::kCancel);
    filter_.Restore(reset);
    if (!end_ || end_->cause == AttachEnd::Cause::kDetached) reset += "\r\n";
    pollfd room{.fd = STDOUT_FILENO, .events = POLLOUT};
    if (poll(&room, 1, kRestorePatienceMs) > 0) Print(reset).IgnoreError();
  }

  // At most one piece of output and one write, so that a flood cannot hold up a Ctrl-C. Returns
  // whether the stream may have more already.
  absl::StatusOr<bool> MoveOutput() {
    while (unwritten_.empty()) {
      PTYD_ASSIGN_OR_RETURN(std::optional<Event> event, stream_.Next(kNoWait));
      if (!event) return false;
      PTYD_RETURN_IF_ERROR(OnEvent(*event));
      // A key's echo comes right behind its answer.
      if (!std::holds_alternative<event::Typed>(*event)) break;
    }
    if (!unwritten_.empty()) PTYD_RETURN_IF_ERROR(WriteSome());
    if (unwritten_.empty()) stream_.Ack(stream_.cursor());
    return unwritten_.empty();
  }

  absl::Status WriteSome() {
    const ssize_t count = write(STDOUT_FILENO, unwritten_.data(), unwritten_.size());
    if (count >= 0) {
      unwritten_.erase(0, static_cast<size_t>(count));
    } else if (errno == EPIPE) {
      EndBy(SIGPIPE);
    } else if (errno != EINTR && errno != EAGAIN) {
      return ErrnoError(errno, "standard output");
    }
    return absl::OkStatus();
  }

  absl::Status OnEvent(Event& event) {
    if (auto* output = std::get_if<event::Output>(&event)) {
      Show(*output);
    } else if (const auto* gap = std::get_if<Gap>(&event)) {
      return OnGap(*gap);
    } else if (const auto* answerer = std::get_if<event::Answerer>(&event)) {
      filter_.set_answering(answerer->enabled);
    } else if (std::holds_alternative<event::Disconnected>(event)) {
      filter_.set_answering(false);
    } else if (const auto* typed = std::get_if<event::Typed>(&event)) {
      OnTyped(typed->written.status());
    } else if (std::holds_alternative<event::Ended>(event)) {
      end_ = {AttachEnd::Cause::kExited, forwarded_};
    }
    return absl::OkStatus();
  }

  absl::Status OnGap(const Gap& gap) {
    if (gap.to < redrawn_to_) return absl::OkStatus();
    if (!options_.redraw) {
      filter_.Interrupt(unwritten_);
      WarnOfGap(gap);
      return absl::OkStatus();
    }
    PTYD_ASSIGN_OR_RETURN(const Redraw redraw, RedrawForOwnTerminal(client_, stream_.session().id));
    filter_.Restore(unwritten_);
    ShowRedraw(redraw);
    return absl::OkStatus();
  }

  void ShowRedraw(const Redraw& redraw) {
    filter_.Feed(redraw.bytes, unwritten_);
    redrawn_to_ = redraw.cursor;
  }

  void Show(event::Output& output) {
    if (output.cursor < redrawn_to_) output.data.erase(0, redrawn_to_ - output.cursor);
    if (on_terminal_) {
      filter_.Feed(output.data, unwritten_);
    } else {
      unwritten_ = std::move(output.data);
    }
  }

  static void OnTyped(const absl::Status& status) {
    if (status.ok() || GetErrorReason(status) == ErrorReason::kSessionEnded) return;
    Warn(ToStd(Annotate(status, "input").message()));
  }

  bool WantsInput() const {
    const bool ours = options_.piped_input ? next_eof_ == kNoDeadline : raw_.entered();
    return ours && stream_.queued_input() < kMaxInputBacklog;
  }

  int PollTimeout() const {
    if (!options_.piped_input) {
      return raw_.entered() ? -1 : static_cast<int>(kForegroundCheck.count());
    }
    if (next_eof_ == kNoDeadline || stream_.queued_input() > 0) return -1;
    const auto left = std::chrono::ceil<milliseconds>(next_eof_ - Deadline::clock::now());
    return std::max(0, static_cast<int>(left.count()));
  }

  absl::Status AwaitAndMoveInput(int timeout_ms) {
    const pollfd output = unwritten_.empty() ? pollfd{.fd = stream_.fd(), .events = POLLIN}
                                             : pollfd{.fd = STDOUT_FILENO, .events = POLLOUT};
    std::array<pollfd, 3> fds{{{.fd = WantsInput() ? STDIN_FILENO : -1, .events = POLLIN},
                               {.fd = signals_.fd(), .events = POLLIN},
                               output}};
    if (poll(fds.data(), fds.size(), timeout_ms) < 0) {
      return errno == EINTR ? absl::OkStatus() : ErrnoError(errno, "poll");
    }
    if (fds[1].revents != 0) {
      OnSignal(signals_.Take().value_or(0));
      return absl::OkStatus();
    }
    return fds[0].revents != 0 ? ReadInput() : RepeatEof();
  }

  absl::Status ReadInput() {
    std::array<char, kInputReadBytes> buffer;
    const ssize_t count = read(STDIN_FILENO, buffer.data(), buffer.size());
    if (count < 0 && (errno == EINTR || errno == EAGAIN)) return absl::OkStatus();
    const std::string_view data(buffer.data(), static_cast<size_t>(std::max<ssize_t>(count, 0)));
    if (!options_.piped_input) return TypeKeys(data);
    // nohup leaves an input that is open only for writing.
    if (count < 0 && errno != EBADF) return ErrnoError(errno, "standard input");
    return data.empty() ? SendEof() : TypeData(data);
  }

  absl::Status TypeData(std::string_view data) {
    std::string encoded = encoder_.Encode(data);
    // A program that has made its terminal raw would see the ^D, so it is sent only when needed.
    pollfd more{.fd = STDIN_FILENO, .events = POLLIN};
    if (poll(&more, 1, 0) <= 0) encoded += encoder_.Flush();
    return stream_.Type(encoded);
  }

  absl::Status SendEof() {
    next_eof_ = After(eof_pause_);
    eof_pause_ = std::min(2 * eof_pause_, kLongestEofPause);
    return stream_.Type(encoder_.End());
  }

  absl::Status RepeatEof() {
    const bool due = next_eof_ != kNoDeadline && Deadline::clock::now() >= next_eof_;
    return due && stream_.queued_input() == 0 ? SendEof() : absl::OkStatus();
  }

  // No keys means that the terminal has hung up.
  absl::Status TypeKeys(std::string_view keys) {
    if (keys.empty()) EndBy(SIGHUP);
    const std::string typed = detach_keys_.Filter(keys);
    if (detach_keys_.detached()) end_ = {AttachEnd::Cause::kDetached};
    return options_.read_only ? absl::OkStatus() : stream_.Type(typed);
  }

  void OnSignal(int signal) {
    if (signal == SIGWINCH || signal == SIGCONT) {
      if (options_.follow_size) FollowSize();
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
    client_.set_call_timeout(kPatience);
    const absl::Status sent =
        client_.Signal(stream_.session().id, signal, SignalTarget::kForeground);
    if (!sent.ok() && GetErrorReason(sent) != ErrorReason::kSessionEnded) EndBy(signal);
  }

  void FollowSize() {
    if (const auto size = OwnTerminalSize()) stream_.SetSize(*size);
  }

  void EndBy(int signal) { end_ = {AttachEnd::Cause::kSignal, signal}; }

  Client& client_;
  Stream& stream_;
  const AttachOptions& options_;
  const bool on_terminal_ = isatty(STDOUT_FILENO) != 0;
  // Before `raw_`, so that no signal can end us until the terminal is restored.
  const SignalQueue signals_;
  RawMode raw_;
  std::optional<AttachEnd> end_;
  int forwarded_ = 0;

  terminal::ReplayFilter filter_;
  std::string unwritten_;
  // The output before this is part of a redraw.
  uint64_t redrawn_to_ = 0;

  DetachKeys detach_keys_;
  PipedInputEncoder encoder_;
  // Set once piped input has ended.
  Deadline next_eof_ = kNoDeadline;
  milliseconds eof_pause_ = kFirstEofPause;
};

}  // namespace

absl::StatusOr<Redraw> RedrawForOwnTerminal(Client& client, std::string_view session) {
  return ReadRedraw(client, session, OwnTerminalSize().value_or(TerminalSize{}).rows);
}

absl::StatusOr<AttachEnd> RunAttached(Client& client, Stream& stream,
                                      const AttachOptions& options) {
  PTYD_ASSIGN_OR_RETURN(Pipe signal_pipe, MakePipe());
  return Attachment(client, stream, options, std::move(signal_pipe)).Run();
}

}  // namespace ptyd::cli
