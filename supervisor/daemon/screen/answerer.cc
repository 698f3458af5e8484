#include "supervisor/daemon/screen/answerer.h"

#include <algorithm>

namespace ptyd::screen {
namespace {

constexpr size_t kMaxScreenTurns = 16;
constexpr size_t kMaxQueuedAnswers = 8;
// Bytes. The burst lets a program ask for its cursor's place a few thousand times at full speed.
constexpr TokenBucket::Rate kAnswerRate = {.per_second = 16 * kKiB, .burst = 64 * kKiB};

}  // namespace

Answerer::Answerer(Loop& loop, Session& session, uint64_t answered)
    : loop_(loop), session_(session), screen_turns_{Range{.from = answered}} {}

void Answerer::AddViewer(ViewerStream& viewer) {
  const uint64_t now = session_.ring().end();
  if (viewers_.empty()) {
    screen_turns_.back().to = now;
  } else {
    viewers_.back()->SetAnswerer(false, now);
  }
  viewers_.push_back(&viewer);
  viewer.SetAnswerer(true, now);
}

void Answerer::RemoveViewer(const ViewerStream* viewer) {
  const bool was_answering = viewers_.back() == viewer;
  std::erase(viewers_, viewer);
  if (!was_answering) return;
  const uint64_t now = session_.ring().end();
  if (!viewers_.empty()) return viewers_.back()->SetAnswerer(true, now);
  if (screen_turns_.size() == kMaxScreenTurns) screen_turns_.pop_front();
  screen_turns_.push_back({.from = now});
}

Answerer::Turn Answerer::TurnAt(uint64_t cursor) const {
  for (const Range& range : screen_turns_) {
    if (cursor < range.from) return {.screen_answers = false, .end = range.from};
    if (cursor < range.to) return {.screen_answers = true, .end = range.to};
  }
  return {};
}

void Answerer::Advance(uint64_t cursor) {
  std::erase_if(screen_turns_, [cursor](const Range& range) { return range.to <= cursor; });
  for (Range& range : screen_turns_) range.from = std::max(range.from, cursor);
}

uint64_t Answerer::answered() const {
  return screen_turns_.empty() ? session_.ring().end() : screen_turns_.front().from;
}

void Answerer::Deliver(std::string_view answers) {
  // Where input is a stream of data, an answer would corrupt it.
  if (answers.empty() || session_.spec().piped_input()) return;
  std::erase_if(deliveries_, [](const Delivery& delivery) { return delivery.done; });
  const auto cost = static_cast<double>(answers.size());
  if (deliveries_.size() == kMaxQueuedAnswers || budget_.Level(loop_.Now(), kAnswerRate) < cost) {
    return;
  }
  budget_.Spend(cost);
  Delivery& delivery = deliveries_.emplace_back();
  delivery.write.set_data(std::string(answers));
  delivery.queued = session_.input().Push(
      delivery.write, [&delivery](const absl::StatusOr<wire::Written>&) { delivery.done = true; });
}

}  // namespace ptyd::screen
