#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "supervisor/daemon/loop/worker.h"
#include "supervisor/daemon/recording/archive.h"
#include "supervisor/daemon/session/session.h"

namespace ptyd {

// What all transcripts share. It outlives them and their jobs.
struct RecordingContext {
  Worker& worker;
  // For the worker's jobs only.
  Archive& archive;
};

// Follows one session's ring, and hands timed blocks of it to the worker. It never slows the
// session: while the disk lags it stays behind in the ring, and if that is overrun there is a gap.
class Transcript : public std::enable_shared_from_this<Transcript> {
 public:
  Transcript(RecordingContext& context, Session& session);

  // One of these comes first.
  void Begin();
  void Resume();

  // To be called after any output or change.
  void Follow();
  void NoteResize();
  // Sends what it has gathered without waiting for more.
  void Flush();
  // The session is about to be destroyed, for good or by a restart.
  void Detach(bool for_good);

 private:
  enum class State : uint8_t { kOpening, kOpen, kClosed };

  void OnResumed(const absl::StatusOr<std::optional<uint64_t>>& cursor);
  bool HasRoom() const;
  bool TakeOutput();
  void NoteGap(const wire::Gap& gap);
  wire::Recording::Entry& AddEntry(size_t payload_bytes);
  void ClaimBacklog() { backlog_.Resize(block_bytes_ + submitted_bytes_); }
  void FlushSoon();
  void Close();
  // `then` is called with the result of `job`, on the loop.
  void Submit(size_t cost, std::function<absl::Status(Archive&)> job,
              void (Transcript::*then)(const absl::Status&) = &Transcript::OnWritten);
  void OnBegun(const absl::Status& result);
  void OnWritten(const absl::Status& result);
  void Fail(const absl::Status& cause);
  void StopIfRequired();

  RecordingContext& context_;
  Share& share_;
  // Null once detached.
  Session* session_;
  const std::string unit_;
  const TimePoint started_at_;
  State state_ = State::kOpening;
  bool failed_ = false;
  uint64_t cursor_ = 0;
  stored::Block block_;
  size_t block_bytes_ = 0;
  // With the worker.
  size_t submitted_bytes_ = 0;
  // The sum of the two.
  Allowance::Claim backlog_{share_.recording_backlog};
  std::unique_ptr<Subscription> flush_timer_;
  std::unique_ptr<Subscription> stop_timer_;
};

}  // namespace ptyd
