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

// Records one session: reads its ring, adds times, and hands the result to the worker in blocks.
//
// It never slows the session. While the disk lags, it leaves the output in the ring, and if the
// ring overwrites that output the recording has a gap. A session whose profile requires a recording
// is stopped at such a gap, and at any error.
//
//   kOpening   Nothing is read from the ring. Begin opens it at once; Resume does so when the
//   worker
//              has found where the last daemon stopped, unless the recording is complete.
//   kOpen      Output goes into a block, which is sent when it is full, or after 100 ms.
//   kClosed    The session has ended and its last block is sent, or there was an error.
//
// The worker's jobs share it, so it can outlive its session.
class Transcript : public std::enable_shared_from_this<Transcript> {
 public:
  Transcript(RecordingContext& context, Session& session);

  // Call one of these first: for a new session, or for one taken over from the last daemon.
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
  // Handed to the worker, and not yet written.
  size_t submitted_bytes_ = 0;
  // `block_bytes_` and `submitted_bytes_` together.
  Allowance::Claim backlog_{share_.recording_backlog};
  std::unique_ptr<Subscription> flush_timer_;
  std::unique_ptr<Subscription> stop_timer_;
};

}  // namespace ptyd
