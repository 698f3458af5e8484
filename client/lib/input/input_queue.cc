#include "client/lib/input/input_queue.h"

#include <algorithm>
#include <utility>

#include "base/random.h"
#include "client/lib/convert.h"
#include "proto/errors.h"

namespace ptyd::client {
namespace {

// Enough to hide a slow link's round trips, and far from the connection's limit of open requests.
constexpr size_t kMaxOpenWrites = 64;

}  // namespace

InputQueue::InputQueue(Link& link, Report report)
    : link_(link), report_(std::move(report)), writer_(RandomUint64()) {}

absl::Status InputQueue::Type(wire::Request request) {
  wire::Write& write = *request.mutable_write();
  if (queued_bytes_ + write.data().size() > kMaxWriteBytes) {
    return MakeError(wire::Error::LIMIT_REACHED,
                     "the limit of 1 MiB of input that the command has not read was reached");
  }
  write.set_writer(writer_);
  write.set_offset(offset_);
  offset_ += write.data().size();
  queued_bytes_ += write.data().size();
  Input& input = queue_.emplace_back();
  input.data.swap(*write.mutable_data());
  input.request = std::move(request);
  SendDue();
  return absl::OkStatus();
}

void InputQueue::Abandon() {
  // Newest first, lest a later write be delivered in the place of a withdrawn one.
  while (!queue_.empty()) queue_.pop_back();
  queued_bytes_ = 0;
}

InputQueue::Position InputQueue::NextToSend() {
  auto next = queue_.begin();
  for (size_t open = 0; next != queue_.end() && next->piece; ++next) {
    const wire::Write& piece = next->piece->request().write();
    const bool is_last_piece = next->delivered + piece.data().size() == next->data.size();
    const bool keeps_order =
        piece.contiguous() ? is_last_piece : next->data.size() <= kSmallWriteBytes;
    const bool may_be_followed = keeps_order && next->refusal.ok();
    if (!may_be_followed || ++open == kMaxOpenWrites) return queue_.end();
  }
  if (next == queue_.end() || next->refusal.ok()) return next;
  // What was sent behind a refused write has to be refused too, before the first is sent again.
  const bool followed =
      std::any_of(next, queue_.end(), [](const Input& input) { return input.piece.has_value(); });
  return followed ? queue_.end() : next;
}

// Keys that are on their way together expire together, or the end of a line could run without its
// start. 0 means never.
uint64_t InputQueue::KeyExpiry() const {
  const std::optional<uint64_t> now = link_.DaemonClockMillis();
  if (key_lifetime_.count() == 0 || !now) return 0;
  if (const auto& first = queue_.front().piece) return first->request().write().not_after_ms();
  return *now + static_cast<uint64_t>(key_lifetime_.count());
}

void InputQueue::SendDue() {
  for (auto next = NextToSend(); next != queue_.end(); next = NextToSend()) SendPiece(next);
}

void InputQueue::SendPiece(Position input) {
  wire::Request request = input->request;
  wire::Write& piece = *request.mutable_write();
  piece.set_data(input->data.substr(input->delivered, piece_bytes_));
  piece.set_offset(piece.offset() + input->delivered);
  piece.set_retry(piece.offset() < retry_before_);
  if (input->data.size() <= kSmallWriteBytes) piece.set_not_after_ms(KeyExpiry());
  RoundTrip& trip =
      input->piece.emplace(link_, std::move(request), wire::Reply::kWritten,
                           [this, input](const auto& reply) { OnAnswer(input, reply); });
  std::exchange(pause_, false) ? trip.StartAfterPause() : trip.Start();
}

void InputQueue::OnAnswer(Position input, const absl::StatusOr<wire::Reply>& reply) {
  const wire::Write& piece = input->piece->request().write();
  const size_t bytes = piece.data().size();
  if (piece.retry()) retry_before_ = std::max(retry_before_, piece.offset() + bytes);
  input->piece.reset();
  if (reply.ok()) {
    FailOvertakenBy(input);
    OnDelivered(input, bytes, reply->written());
  } else if (ReasonOf(reply.status()) == wire::Error::LIMIT_REACHED) {
    OnRefused(input, bytes, reply.status());
  } else {
    FailOvertakenBy(input);
    Finish(input, reply.status());
  }
  SendDue();
}

void InputQueue::OnDelivered(Position input, size_t bytes, const wire::Written& written) {
  if (input->delivered == 0) input->written = written;
  input->written.set_cursor(written.cursor());
  input->delivered += bytes;
  piece_bytes_ = std::min(piece_bytes_ + piece_bytes_ / 8, kMaxWriteBytes);
  if (input->delivered == input->data.size()) Finish(input, Decode(input->written, input->data));
}

void InputQueue::OnRefused(Position input, size_t bytes, const absl::Status& refusal) {
  input->refusal = refusal;
  piece_bytes_ = std::max(bytes / 2, kSmallWriteBytes);
  pause_ = bytes <= kSmallWriteBytes;
}

void InputQueue::FailOvertakenBy(Position input) {
  for (auto next = queue_.begin(); next != input;) {
    const auto earlier = next++;
    if (!earlier->piece) Finish(earlier, earlier->refusal);
  }
}

void InputQueue::Finish(Position input, absl::StatusOr<Written> result) {
  queued_bytes_ -= input->data.size();
  queue_.erase(input);
  report_(std::move(result));
}

}  // namespace ptyd::client
