#include "client/cli/attach/session_input.h"

#include <algorithm>
#include <utility>

#include "proto/limits.h"

namespace ptyd::cli {
namespace {

// What is read while a write is on its way makes up the next, which must stay within 1 MiB.
constexpr size_t kMaxUnsentInput = 512 * kKiB;
// Keys do not wait for each other, but a paste is gathered into large writes.
constexpr size_t kKeysOverlapBytes = 512;
// A pipe gives EOF to every later reader, and a terminal only to one: so it is repeated.
constexpr std::chrono::milliseconds kFirstEofPause{50};
constexpr std::chrono::milliseconds kLongestEofPause{1000};

}  // namespace

bool SessionInput::has_room() const {
  return next_eof_ == kNoDeadline && unsent_.size() < kMaxUnsentInput;
}

void SessionInput::AddKeys(std::string_view keys) {
  overlap_bytes_ = kKeysOverlapBytes;
  unsent_ += keys;
}

void SessionInput::AddData(std::string_view data, bool more) {
  unsent_ += encoder_.Encode(data);
  // A program that has made its terminal raw would see the ^D, so it is sent only when needed.
  if (!more) unsent_ += encoder_.Flush();
}

void SessionInput::EndData() {
  unsent_ += encoder_.Flush();
  next_eof_ = kNoWait;
}

bool SessionInput::Withdraw() {
  const bool any = !unsent_.empty() || viewer_.queued_input() > 0;
  unsent_.clear();
  viewer_.WithdrawInput();
  return any;
}

absl::Status SessionInput::Send() {
  if (viewer_.queued_input() > overlap_bytes_) return absl::OkStatus();
  if (!unsent_.empty()) return viewer_.Type(std::exchange(unsent_, {}));
  if (Deadline::clock::now() < next_eof_) return absl::OkStatus();
  sent_eof_ = true;
  eof_pause_ = std::clamp(2 * eof_pause_, kFirstEofPause, kLongestEofPause);
  next_eof_ = After(eof_pause_);
  return viewer_.Type(encoder_.End());
}

void SessionInput::Finish(Deadline deadline) {
  viewer_.FinishTyping(deadline);
  if (Send().ok()) viewer_.FinishTyping(deadline);
}

Deadline SessionInput::next_send() const {
  return viewer_.queued_input() > 0 ? kNoDeadline : next_eof_;
}

}  // namespace ptyd::cli
