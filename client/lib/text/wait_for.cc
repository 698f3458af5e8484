#include <algorithm>
#include <utility>

#include "client/lib/text/head_and_tail.h"
#include "client/lib/text/screen_condition.h"
#include "client/lib/text/text_feed.h"
#include "proto/errors.h"
#include "ptyd/text.h"

namespace ptyd {
namespace {

using Reason = WaitResult::Reason;

// A match that spans lines is found if it starts in this much of what was searched before.
constexpr size_t kLookBackBytes = 4096;
// Catching up with a recording can bring more text than fits in memory.
constexpr size_t kMaxWindowBytes = size_t{8} << 20;

class Waiter {
 public:
  Waiter(Client& client, SessionInfo session, const WaitOptions& options,
         std::optional<client::Pattern> pattern, client::ScreenCondition screen)
      : client_(client),
        options_(options),
        pattern_(std::move(pattern)),
        screen_(std::move(screen)),
        kept_(options.max_text_bytes),
        feed_(client, session, options.since,
              [this](uint64_t number, std::string_view text) { OnLine(number, text); }) {
    result_.session = std::move(session);
    if (pattern_) feed_.text().set_draft_sink([this](std::string_view text) { OnDraft(text); });
  }

  absl::StatusOr<WaitResult> Run() {
    PTYD_RETURN_IF_ERROR(feed_.CatchUp());
    if (Matched()) return Conclude(Reason::kPattern);
    PTYD_ASSIGN_OR_RETURN(Stream stream, feed_.Watch(options_.input));
    RestartIdleTime();
    std::optional<Reason> reason;
    while (!reason) {
      PTYD_ASSIGN_OR_RETURN(reason, Step(stream));
      const bool look = reason ? reason != Reason::kPattern
                               : !feed_.exited() && Deadline::clock::now() >= screen_.due();
      if (!look) continue;
      PTYD_ASSIGN_OR_RETURN(reason, LookAtScreen(reason));
    }
    result_.session = stream.session();
    return Conclude(*reason);
  }

 private:
  absl::StatusOr<std::optional<Reason>> Step(Stream& stream) {
    // Once the output has ended, the outcome is on its way, and worth more than the deadline.
    const Deadline deadline = feed_.exited() ? kNoDeadline : std::min(idle_at_, options_.deadline);
    const Deadline look = feed_.exited() ? kNoDeadline : screen_.due();
    PTYD_ASSIGN_OR_RETURN(const std::optional<Event> event, stream.Next(std::min(deadline, look)));
    if (!event && look < deadline) return std::nullopt;
    if (!event) return idle_at_ <= options_.deadline ? Reason::kIdle : Reason::kTimeout;
    PTYD_RETURN_IF_ERROR(feed_.Take(*event));
    NoteForIdleTime(*event);
    if (std::holds_alternative<event::Output>(*event) || std::holds_alternative<Gap>(*event) ||
        std::holds_alternative<event::Resized>(*event)) {
      screen_.Changed();
    }
    if (Matched()) return Reason::kPattern;
    if (std::holds_alternative<event::Ended>(*event)) return Reason::kExit;
    if (feed_.exited()) return std::nullopt;
    const auto* activity = std::get_if<Activity>(&*event);
    if (activity != nullptr && activity->waiting_for_input == Activity::Waiting::kYes) {
      return Reason::kInput;
    }
    // A flood always has another event ready.
    if (Deadline::clock::now() >= options_.deadline) return Reason::kTimeout;
    return std::nullopt;
  }

  // A wait that ends for another `reason` takes a last look, since the screen may have changed.
  absl::StatusOr<std::optional<Reason>> LookAtScreen(std::optional<Reason> reason) {
    PTYD_ASSIGN_OR_RETURN(const std::optional<Reason> seen,
                          screen_.Look(client_, result_.session.id, reason.has_value()));
    if (!seen) return reason;
    result_.match = screen_.match();
    // The screen can be ahead of the stream.
    if (!feed_.exited()) PTYD_RETURN_IF_ERROR(feed_.CatchUp());
    return seen;
  }

  void NoteForIdleTime(const Event& event) {
    // Nothing is known about a session while the daemon is away.
    if (std::holds_alternative<event::Disconnected>(event)) idle_at_ = kNoDeadline;
    if (std::holds_alternative<event::Output>(event) || std::holds_alternative<Gap>(event) ||
        std::holds_alternative<event::Reconnected>(event)) {
      RestartIdleTime();
    }
  }

  void RestartIdleTime() { idle_at_ = options_.idle ? After(*options_.idle) : kNoDeadline; }

  void OnLine(uint64_t number, std::string_view text) {
    kept_.Add(number, text);
    if (!pattern_) return;
    window_.append(text).append(1, '\n');
    if (window_.size() < kMaxWindowBytes) return;
    OnDraft(window_);
    ForgetSearched();
  }

  void OnDraft(std::string_view text) {
    if (!draft_match_) draft_match_ = pattern_->Find(text);
  }

  bool Matched() {
    if (!pattern_) return false;
    const size_t finished = window_.size();
    AppendShowing();
    std::optional<std::string_view> match = pattern_->Find(window_);
    if (!match) match = draft_match_;
    if (match) result_.match = *match;
    window_.resize(finished);
    ForgetSearched();
    return match.has_value();
  }

  void ForgetSearched() {
    if (window_.size() <= kLookBackBytes) return;
    window_.erase(0, window_.find('\n', window_.size() - kLookBackBytes) + 1);
  }

  void AppendShowing() {
    const auto lines = feed_.text().Showing();
    for (const auto& line : lines) {
      window_.append(line.blank_rows_before, '\n').append(line.text);
      if (line.finished || &line != &lines.back()) window_ += '\n';
    }
  }

  WaitResult Conclude(Reason reason) {
    feed_.text().HandOverShowing();
    result_.reason = reason;
    result_.text = feed_.TakeSummary();
    kept_.MoveInto(result_.text);
    return std::move(result_);
  }

  Client& client_;
  const WaitOptions& options_;
  const std::optional<client::Pattern> pattern_;
  client::ScreenCondition screen_;
  client::HeadAndTail kept_;
  // Whole lines: those not searched yet, after the last few that were.
  std::string window_;
  // The first match in a line that may since have been overwritten.
  std::optional<std::string> draft_match_;
  client::TextFeed feed_;
  Deadline idle_at_ = kNoDeadline;
  WaitResult result_;
};

}  // namespace

std::string_view ReasonName(WaitResult::Reason reason) {
  constexpr std::string_view kNames[] = {"pattern", "idle",   "input",      "exit",
                                         "timeout", "screen", "screen-gone"};
  return kNames[static_cast<size_t>(reason)];
}

absl::StatusOr<WaitResult> WaitFor(Client& client, std::string_view session,
                                   const WaitOptions& options) {
  PTYD_ASSIGN_OR_RETURN(auto pattern,
                        client::Pattern::Compile(options.pattern, options.ignore_case));
  PTYD_ASSIGN_OR_RETURN(auto screen, client::ScreenCondition::Create(options));
  PTYD_ASSIGN_OR_RETURN(SessionInfo info, client.StatusForReading(session));
  const bool has_other_end = pattern || options.idle;
  if (info.pipes && options.input && !has_other_end && !info.outcome) {
    return MakeError(wire::Error::UNSUPPORTED,
                     info.id + " has pipes, and only a terminal tells of a wait for input");
  }
  return Waiter(client, std::move(info), options, std::move(pattern), std::move(screen)).Run();
}

}  // namespace ptyd
