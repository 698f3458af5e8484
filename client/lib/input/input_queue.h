#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <optional>
#include <string>

#include "base/status.h"
#include "client/lib/connection/link.h"
#include "client/lib/connection/round_trip.h"
#include "proto/limits.h"
#include "ptyd/requests.h"

namespace ptyd::client {

// One writer's input to one session: in order, and numbered so that no byte is delivered twice.
//
// A daemon that is short of room refuses a write, but may take the one behind it, which would put
// the input out of order. So a large write must be answered before the next is sent. Only small
// ones (keys), which are hardly ever refused, are sent without waiting. A refused write is sent
// again, in smaller pieces or after a pause, and fails only if a later one has overtaken it.
// The daemon lets no `contiguous` write overtake another, so those do not wait either.
class InputQueue {
 public:
  using Report = std::function<void(absl::StatusOr<Written>)>;

  // A write of this size is admitted even from a user who is at the limit of buffered bytes.
  static constexpr size_t kSmallWriteBytes = 512;

  InputQueue(Link& link, Report report);

  // `request` is a write, but for its writer and offset. It gets one report.
  absl::Status Type(wire::Request request);
  size_t queued_bytes() const { return queued_bytes_; }
  // As in WatchOptions.
  void set_key_lifetime(std::chrono::milliseconds lifetime) { key_lifetime_ = lifetime; }

  // Withdraws what is left, without reports.
  void Abandon();

 private:
  // One call of Type.
  struct Input {
    // Without its data.
    wire::Request request;
    std::string data;
    size_t delivered = 0;
    wire::Written written;
    // The piece that awaits its answer.
    std::optional<RoundTrip> piece;
    // Why a piece was last refused, if one ever was.
    absl::Status refusal;
  };
  using Position = std::list<Input>::iterator;

  Position NextToSend();
  uint64_t KeyExpiry() const;
  void SendDue();
  void SendPiece(Position input);
  void OnAnswer(Position input, const absl::StatusOr<wire::Reply>& reply);
  void OnDelivered(Position input, size_t bytes, const wire::Written& written);
  void OnRefused(Position input, size_t bytes, const absl::Status& refusal);
  void FailOvertakenBy(Position input);
  void Finish(Position input, absl::StatusOr<Written> result);

  Link& link_;
  const Report report_;
  const uint64_t writer_;
  uint64_t offset_ = 0;
  std::chrono::milliseconds key_lifetime_{0};
  // The bytes before this offset may have been sent on a connection that broke.
  uint64_t retry_before_ = 0;
  size_t queued_bytes_ = 0;
  // Halved by a refusal, and slowly regained.
  size_t piece_bytes_ = kMaxWriteBytes;
  // The next piece is to wait a moment, as a smaller one would not help.
  bool pause_ = false;
  std::list<Input> queue_;
};

}  // namespace ptyd::client
