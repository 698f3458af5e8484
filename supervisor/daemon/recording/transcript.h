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

// Makes one recording: reads the session's ring, adds times, and hands the result to the worker in
// blocks. While the disk lags, it leaves the output in the ring.
//
// An audit recording never slows the session, and has a gap if the ring overwrites that output. A
// session whose profile requires it is stopped at such a gap, and at any error. A requested one
// pauses the command instead, so that the ring has all that the disk lacks, even after a crash.
//
//   kOpening   Nothing is read from the ring. Begin opens it at once; Resume does so when the
//              worker has found where the last daemon stopped, unless the recording is complete.
//   kOpen      Output goes into a block, which is sent when it is full, or after 100 ms.
//   kClosed    The last block is sent, or there was an error.
//   kEnded     The session has ended too, and that is sent.
//
// The worker's jobs share it, so it can outlive its session.
class Transcript : public std::enable_shared_from_this<Transcript> {
 public:
  Transcript(RecordingContext& context, Session& session, RecordingName::Kind kind);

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
  enum class State : uint8_t { kOpening, kOpen, kClosed, kEnded };

  void OnResumed(const absl::StatusOr<std::optional<uint64_t>>& cursor);
  bool requested() const { return name_.kind == RecordingName::kRequested; }
  bool required() const { return !requested() && session_->spec().recording_required(); }
  // A session shows one recording's error: that of the requested one, if it has two.
  bool shows_its_error() const { return requested() == session_->spec().recording_requested(); }
  stored::Block Heading() const;
  uint64_t MaxBytes() const;
  void KeepInRing(std::optional<uint64_t> from);
  bool HasRoom() const;
  bool TakeOutput();
  void NoteGap(const wire::Gap& gap, uint64_t newlines_before);
  wire::Recording::Entry& AddEntry(size_t payload_bytes);
  void ClaimBacklog() { backlog_.Resize(block_bytes_ + submitted_bytes_); }
  void FlushSoon();
  void Close();
  void End();
  // `then` is called with the result of `job`, on the loop.
  void Submit(size_t cost, std::function<absl::Status(Archive&)> job,
              std::function<void(const absl::Status&)> then);
  void OnBegun(const absl::Status& result);
  void OnWritten(const absl::Status& result, uint64_t cursor);
  void Fail(const absl::Status& cause);
  void StopIfRequired();

  RecordingContext& context_;
  Share& share_;
  // Null once detached.
  Session* session_;
  const RecordingName name_;
  const size_t full_block_bytes_;
  const TimePoint started_at_;
  State state_ = State::kOpening;
  absl::Status failure_;
  // The session is going, so what is not taken now is lost.
  bool last_chance_ = false;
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
