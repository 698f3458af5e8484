#include "client/cli/attach/link_watch.h"

#include <algorithm>
#include <utility>

namespace ptyd::cli {
namespace {

// Most restarts of the supervisor take less, and then cost no key.
constexpr std::chrono::seconds kBrokenLinkPatience{2};
constexpr std::chrono::milliseconds kPauseInTyping{500};
// The output that was missed would overwrite a notice.
constexpr std::chrono::milliseconds kTimeToCatchUp{300};
constexpr std::chrono::seconds kNoticeTime{3};
// More is a paste, whose answer also waits for the command to read it.
constexpr size_t kMaxUnansweredKeyBytes = 1024;

// Keeps `since` at the time when `condition` became true.
void TrackSince(bool condition, Deadline now, Deadline& since) {
  since = condition ? std::min(since, now) : kNoDeadline;
}

}  // namespace

LinkWatch::LinkWatch(std::string host, Viewer& viewer, SessionInput& input, SessionOutput& output)
    : host_(std::move(host)), viewer_(viewer), input_(input), output_(output) {}

void LinkWatch::Check() {
  if (host_.empty() || viewer_.stream_ended()) return;
  const Deadline now = Deadline::clock::now();
  const size_t unanswered = viewer_.queued_input();
  TrackSince(!viewer_.connected(), now, broken_since_);
  TrackSince(unanswered > 0 && unanswered <= kMaxUnansweredKeyBytes, now, unanswered_since_);

  if (state_ != State::kLost && LossTime() <= now) {
    state_ = State::kLost;
    lost_at_ = now;
    notice_from_ = notice_until_ = kNoDeadline;
    output_.ShowNotice("lost the link to " + host_ + "; reconnecting, and keys are dropped");
  }
  // On a link that is only silent, the keys' answers are what tells that it is back.
  if (state_ == State::kLost && !viewer_.connected()) DropUnsentKeys();
  if (state_ == State::kLost && viewer_.connected() && viewer_.last_event_time() > lost_at_) {
    state_ = State::kBack;
  }
  if (state_ == State::kBack && quiet_at_ <= now) {
    state_ = State::kLive;
    notice_from_ = now + kTimeToCatchUp;
  }
  UpdateNoticeOfReturn(now);
}

void LinkWatch::UpdateNoticeOfReturn(Deadline now) {
  if (notice_from_ <= now) {
    notice_from_ = kNoDeadline;
    notice_until_ = now + kNoticeTime;
    const bool dropped = std::exchange(dropped_keys_, false);
    output_.ShowNotice("connected to " + host_ + " again" + (dropped ? "; keys were dropped" : ""));
  }
  if (notice_until_ <= now) {
    notice_until_ = kNoDeadline;
    output_.RemoveNotice();
  }
}

Deadline LinkWatch::next_check() const {
  if (state_ == State::kLost || viewer_.stream_ended()) return kNoDeadline;
  return std::min(
      {LossTime(), notice_from_, notice_until_, state_ == State::kBack ? quiet_at_ : kNoDeadline});
}

bool LinkWatch::AdmitKeys() {
  if (state_ == State::kLive) {
    if (notice_until_ != kNoDeadline) notice_until_ = kNoWait;
    return true;
  }
  dropped_keys_ = true;
  quiet_at_ = After(kPauseInTyping);
  return false;
}

void LinkWatch::OnLateKeys() {
  if (host_.empty()) return;
  DropUnsentKeys();
  dropped_keys_ = true;
  notice_from_ = kNoDeadline;
  if (state_ == State::kLive) quiet_at_ = After(kPauseInTyping);
  state_ = State::kBack;
}

Deadline LinkWatch::LossTime() const {
  if (broken_since_ != kNoDeadline) return broken_since_ + kBrokenLinkPatience;
  if (unanswered_since_ == kNoDeadline) return kNoDeadline;
  return std::max(unanswered_since_, viewer_.last_event_time()) + kRemoteKeyLifetime;
}

void LinkWatch::DropUnsentKeys() {
  if (input_.Withdraw()) dropped_keys_ = true;
}

}  // namespace ptyd::cli
