#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "client/cli/commands.h"
#include "client/cli/recording/pages.h"
#include "client/cli/signals.h"
#include "client/command_line/print.h"
#include "client/command_line/tty.h"
#include "client/command_line/values.h"
#include "terminal/playback_filter.h"

namespace ptyd::cli {
namespace {

struct Tempo {
  double speed = 1;
  std::chrono::milliseconds idle_limit = std::chrono::seconds(2);
};

// Plays entries on our own terminal, which is as it was once this is destroyed.
class Player {
 public:
  Player(Tempo tempo, Pipe for_signals)
      : tempo_(tempo), signals_(std::move(for_signals), {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
    // In a pipeline the keys may be a pager's.
    if (isatty(STDOUT_FILENO) != 0) raw_mode_.Enter();
    reads_keys_ = raw_mode_.entered();
  }

  ~Player() {
    std::string out;
    filter_.Restore(out);
    Print(out + (in_line_ ? "\r\n" : "")).IgnoreError();
  }

  absl::Status Play(const RecordingPage& page) {
    for (const RecordingPage::Entry& entry : page.entries) {
      WaitUntil(entry.time);
      if (quit_) break;
      if (const auto* output = std::get_if<std::string>(&entry.what)) {
        PTYD_RETURN_IF_ERROR(Show(*output));
      } else if (const auto* gap = std::get_if<Gap>(&entry.what)) {
        filter_.Interrupt();
        losses_.push_back(DescribeLoss(*gap));
      } else if (std::holds_alternative<RecordingPage::Cut>(entry.what)) {
        losses_.push_back(DescribeCut(page.ending ? page.ending->recording_error : ""));
      }
    }
    return absl::OkStatus();
  }

  bool quit() const { return quit_; }
  std::optional<int> signal() const { return signal_; }
  // For afterwards, when they cannot be drawn over.
  const std::vector<std::string>& losses() const { return losses_; }

 private:
  using Clock = std::chrono::steady_clock;

  absl::Status Show(const std::string& output) {
    std::string out;
    filter_.Feed(output, out);
    if (!out.empty()) in_line_ = !out.ends_with('\n');
    return Print(out);
  }

  void WaitUntil(std::chrono::microseconds time) {
    const auto pause = std::clamp<std::chrono::microseconds>(time - time_, {}, tempo_.idle_limit);
    time_ = std::max(time_, time);
    due_ += std::chrono::duration_cast<Clock::duration>(pause / tempo_.speed);
    do {
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(due_ - Clock::now());
      const auto millis = static_cast<int>(std::clamp<int64_t>(left.count(), 0, INT32_MAX));
      TakeEvents(paused_ ? -1 : millis);
    } while (!quit_ && (paused_ || Clock::now() < due_));
  }

  void TakeEvents(int timeout_ms) {
    std::array<pollfd, 2> watched = {
        {{signals_.fd(), POLLIN, 0}, {reads_keys_ ? STDIN_FILENO : -1, POLLIN, 0}}};
    poll(watched.data(), watched.size(), timeout_ms);
    if (paused_) due_ = Clock::now();
    signal_ = signals_.Take();
    if (watched[1].revents != 0) TakeKey();
    quit_ = quit_ || signal_;
  }

  void TakeKey() {
    char key = 0;
    if (read(STDIN_FILENO, &key, 1) != 1) reads_keys_ = paused_ = false;
    if (key == ' ') paused_ = !paused_;
    if (key == 'q') quit_ = true;
    if (key == '\x03') signal_ = SIGINT;
  }

  const Tempo tempo_;
  const SignalQueue signals_;
  RawMode raw_mode_;
  terminal::PlaybackFilter filter_;
  // Of the last entry: in the recording, and when it is to be shown.
  std::chrono::microseconds time_{0};
  Clock::time_point due_ = Clock::now();
  bool reads_keys_ = false;
  bool paused_ = false;
  bool quit_ = false;
  bool in_line_ = false;
  std::optional<int> signal_;
  std::vector<std::string> losses_;
};

absl::StatusOr<double> ParseSpeed(const std::string& text) {
  double speed = 0;
  if (absl::SimpleAtod(text, &speed) && speed >= 0.01 && speed <= 1e6) return speed;
  return absl::InvalidArgumentError("it must be a number from 0.01 to 1000000, such as 2 or 0.5");
}

void WarnIfTooSmallFor(const SessionInfo& session) {
  const TerminalSize own = SizeOfTerminal(STDOUT_FILENO).value_or(session.size);
  if (session.pipes || (own.cols >= session.size.cols && own.rows >= session.size.rows)) return;
  Warn(absl::StrCat("it was recorded at ", session.size.cols, "x", session.size.rows,
                    ", and this terminal is only ", own.cols, "x", own.rows));
}

class ReplayCommand final : public Command {
 public:
  void Declare(Options& options) override {
    options.Argument("ID", session_);
    options.Value("-s,--speed", "FACTOR", Parsing(ParseSpeed, tempo_.speed),
                  "Play this many times as fast");
    options.Value("-i,--idle-limit", "DURATION", Parsing(ParseDuration, tempo_.idle_limit),
                  "Shorten longer pauses to this; 2s by default, and 0 for none at all");
    options.Details(
        "Space pauses, and q quits. Only what draws reaches your terminal: no query, clipboard,\n"
        "title, link, image or keyboard setting.");
    options.Example("ptyctl replay --speed 4 build", "Watch a build again, faster");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    if (globals.json) return absl::InvalidArgumentError("replay has no JSON; use `ptyctl export`");
    PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(globals.connect));
    RecordingPages pages(client, session_);
    PTYD_ASSIGN_OR_RETURN(std::optional<RecordingPage> page, pages.Next());
    if (page && page->session) WarnIfTooSmallFor(*page->session);
    PTYD_RETURN_IF_ERROR(PlayFrom(std::move(page), pages));
    for (const std::string& notice : notices_) Warn(notice);
    if (signal_) DieBy(*signal_);
    return 0;
  }

 private:
  absl::Status PlayFrom(std::optional<RecordingPage> page, RecordingPages& pages) {
    PTYD_ASSIGN_OR_RETURN(Pipe pipe, MakePipe());
    Player player(tempo_, std::move(pipe));
    std::optional<Outcome> outcome;
    while (page) {
      PTYD_RETURN_IF_ERROR(player.Play(*page));
      if (player.quit()) break;
      if (page->ending) outcome = page->ending->outcome;
      PTYD_ASSIGN_OR_RETURN(page, pages.Next());
    }
    notices_ = player.losses();
    if (outcome) notices_.push_back("the session ended: " + FormatOutcome(*outcome));
    signal_ = player.signal();
    return absl::OkStatus();
  }

  std::string session_;
  Tempo tempo_;
  std::vector<std::string> notices_;
  std::optional<int> signal_;
};

}  // namespace

std::unique_ptr<Command> MakeReplayCommand() { return std::make_unique<ReplayCommand>(); }

}  // namespace ptyd::cli
