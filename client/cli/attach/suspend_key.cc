#include "client/cli/attach/suspend_key.h"

#include <chrono>
#include <utility>

#include "terminal/modes.h"

namespace ptyd::cli {
namespace {

// For the job to finish its part, so that it is ready for the CONT.
constexpr std::chrono::milliseconds kTimeToSettle{100};
constexpr std::chrono::milliseconds kHandBackCheck{250};
constexpr std::chrono::seconds kHandBackPatience{3};
constexpr std::chrono::seconds kStatusPatience{2};

bool HandsTerminalBack(const terminal::Token& token) {
  for (size_t i = 0; token.IsCsi('l', '?') && i < token.parameter_count; ++i) {
    const int mode = token.Parameter(i);
    if (terminal::IsAlternateScreenMode(mode) || mode == terminal::kBracketedPaste) return true;
  }
  return false;
}

}  // namespace

SuspendKeyWatch::SuspendKeyWatch(Client& client, std::string session)
    : client_(client), session_(std::move(session)) {}

void SuspendKeyWatch::OnKey() {
  if (state_ == State::kDue) return;
  const std::optional<Activity::SuspendKey> meaning = AskMeaning();
  if (!meaning) return;
  if (meaning == Activity::SuspendKey::kSignal) return SuspendSoon();
  state_ = State::kWatching;
  output_counts_ = meaning == Activity::SuspendKey::kUpToJob;
  scanner_.Reset();
  next_check_ = After(kHandBackCheck);
  watch_until_ = After(kHandBackPatience);
}

void SuspendKeyWatch::OnOtherKey() {
  if (state_ != State::kWatching) return;
  state_ = State::kIdle;
  next_check_ = kNoDeadline;
}

void SuspendKeyWatch::OnOutput(std::string_view output) {
  if (state_ != State::kWatching || !output_counts_) return;
  while (const terminal::Token* token = scanner_.Next(output)) {
    if (HandsTerminalBack(*token)) return SuspendSoon();
  }
}

bool SuspendKeyWatch::IsTimeToSuspend() {
  if (state_ == State::kIdle || Deadline::clock::now() < next_check_) return false;
  if (state_ == State::kWatching && AskMeaning() == Activity::SuspendKey::kSignal) {
    SuspendSoon();
  } else if (state_ == State::kWatching && Deadline::clock::now() < watch_until_) {
    next_check_ = After(kHandBackCheck);
  } else {
    next_check_ = kNoDeadline;
    return std::exchange(state_, State::kIdle) == State::kDue;
  }
  return false;
}

std::optional<Activity::SuspendKey> SuspendKeyWatch::AskMeaning() const {
  const absl::StatusOr<SessionInfo> session =
      client_.With({.timeout = kStatusPatience}).Status(session_);
  if (!session.ok() || !session->activity || session->activity->busy) return std::nullopt;
  return session->activity->suspend_key;
}

void SuspendKeyWatch::SuspendSoon() {
  state_ = State::kDue;
  next_check_ = After(kTimeToSettle);
}

}  // namespace ptyd::cli
