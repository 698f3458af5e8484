#include "supervisor/daemon/recording/transcript.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "base/log.h"
#include "proto/errors.h"
#include "supervisor/daemon/session/describe.h"

namespace ptyd {
namespace {

constexpr size_t kEntryBytes = 16 * kKiB;
constexpr size_t kEntryOverheadBytes = 64;
constexpr size_t kFullBlockBytes = 256 * kKiB;
constexpr std::chrono::milliseconds kFlushDelay{100};
constexpr size_t kMaxSessionBacklogBytes = 16 * kMiB;
// If this much of one user's output waits for the disk, it is stuck, and no recording is begun.
constexpr size_t kStuckBacklogBytes = 48 * kMiB;

}  // namespace

Transcript::Transcript(RecordingContext& context, Session& session)
    : context_(context),
      share_(session.share()),
      session_(&session),
      unit_(session.spec().unit_name()),
      started_at_(share_.Now() - Duration(UnixMicrosNow() - session.spec().started_at_us())) {}

void Transcript::Begin() {
  if (share_.recording_backlog.used() > kStuckBacklogBytes) {
    return OnBegun(absl::UnavailableError("the disk does not answer"));
  }
  state_ = State::kOpen;
  const uint64_t max_bytes = session_->spec().recording_bytes();
  Submit(
      kEntryBytes,
      [heading = Describe(*session_, Detail::kBrief), max_bytes](Archive& archive) {
        return archive.Begin(heading, max_bytes);
      },
      &Transcript::OnBegun);
}

void Transcript::OnBegun(const absl::Status& result) {
  if (session_ != nullptr && session_->spec().recording_required()) {
    const char* const context = "the profile requires a recording, and none can be made";
    session_->OnRecordingBegun(
        result.ok() ? result : WithReason(wire::Error::DENIED, Annotate(result, context)));
  }
  OnWritten(result);
}

void Transcript::OnWritten(const absl::Status& result) {
  if (!result.ok()) return Fail(result);
  Follow();
}

void Transcript::Resume() {
  context_.worker.Post([self = shared_from_this(), heading = Describe(*session_, Detail::kBrief),
                        max_bytes = session_->spec().recording_bytes()]() -> Worker::Completion {
    Archive& archive = self->context_.archive;
    const auto reopen = [&]() -> absl::StatusOr<std::optional<uint64_t>> {
      if (archive.Has(self->unit_)) return archive.Resume(self->unit_, max_bytes);
      // It has been pruned, or else the last daemon died before it could make it.
      if (heading.state() == wire::STATE_EXITED) return std::nullopt;
      PTYD_RETURN_IF_ERROR(archive.Begin(heading, max_bytes));
      return 0;
    };
    return [self, cursor = reopen()] { self->OnResumed(cursor); };
  });
}

void Transcript::OnResumed(const absl::StatusOr<std::optional<uint64_t>>& cursor) {
  if (!cursor.ok()) return Fail(cursor.status());
  const std::optional<uint64_t> from = *cursor;
  if (!from) {
    state_ = State::kClosed;
    if (session_ != nullptr && !session_->exited()) Fail(absl::OutOfRangeError("it was cut short"));
    return;
  }
  state_ = State::kOpen;
  cursor_ = *from;
  if (session_ != nullptr) return Follow();
  AddEntry(0).mutable_cut();
  Close();
}

void Transcript::Follow() {
  if (state_ != State::kOpen || session_ == nullptr) return;
  if (!session_->launch_failure().ok()) {
    Close();
    return Submit(0, [unit = unit_](Archive& archive) {
      archive.Delete(unit);
      return absl::OkStatus();
    });
  }
  const bool caught_up = TakeOutput();
  if (caught_up && session_->exited()) return Close();
  // With no room, the timer also brings us back here.
  if (block_bytes_ > 0 || !caught_up) FlushSoon();
}

bool Transcript::HasRoom() const {
  return submitted_bytes_ < kMaxSessionBacklogBytes && share_.recording_backlog.CheckRoom(0).ok();
}

// Returns whether all of it was taken.
bool Transcript::TakeOutput() {
  const Ring ring = session_->ring();
  cursor_ = std::min(cursor_, ring.end());
  while (cursor_ < ring.end() && HasRoom()) {
    const Ring::Piece piece = ring.ReadOneStreamAt(cursor_, kEntryBytes);
    if (piece.gap) NoteGap(*piece.gap);
    wire::Recording::Entry& entry = AddEntry(piece.data.size());
    entry.set_output(piece.data.data(), piece.data.size());
    entry.set_standard_error(piece.standard_error);
    cursor_ = piece.cursor + piece.data.size();
    if (block_bytes_ >= kFullBlockBytes) Flush();
  }
  return cursor_ == ring.end();
}

void Transcript::NoteGap(const wire::Gap& gap) {
  *AddEntry(0).mutable_gap() = gap;
  // An empty gap marks a crash of the daemon, which is not the command's doing.
  if (gap.from() < gap.to()) StopIfRequired();
}

void Transcript::NoteResize() {
  if (state_ != State::kOpen || !HasRoom()) return;
  *AddEntry(0).mutable_resize() = session_->status().size();
  if (block_bytes_ >= kFullBlockBytes) return Flush();
  FlushSoon();
}

wire::Recording::Entry& Transcript::AddEntry(size_t payload_bytes) {
  block_bytes_ += payload_bytes + kEntryOverheadBytes;
  ClaimBacklog();
  wire::Recording::Entry& entry = *block_.add_entries();
  const Duration elapsed = std::max(share_.Now() - started_at_, Duration::zero());
  entry.set_time_us(static_cast<uint64_t>(elapsed.count()));
  return entry;
}

void Transcript::FlushSoon() {
  if (flush_timer_) return;
  flush_timer_ = share_.After(kFlushDelay, [this] {
    Flush();
    Follow();
  });
}

void Transcript::Flush() {
  flush_timer_.reset();
  if (block_bytes_ == 0 && !block_.last()) return;
  block_.set_cursor(cursor_);
  auto block = std::make_shared<stored::Block>(std::exchange(block_, {}));
  Submit(std::exchange(block_bytes_, 0), [unit = unit_, block](Archive& archive) {
    return archive.Append(unit, std::move(*block));
  });
}

void Transcript::Close() {
  state_ = State::kClosed;
  block_.set_last(true);
  Flush();
}

void Transcript::Detach(bool for_good) {
  Follow();
  if (state_ == State::kOpen && for_good) {
    wire::Gap& unread = *AddEntry(0).mutable_gap();
    unread.set_from(cursor_);
    unread.set_to(session_->ring().end());
    Close();
  }
  Flush();
  stop_timer_.reset();
  session_ = nullptr;
}

void Transcript::Submit(size_t cost, std::function<absl::Status(Archive&)> job,
                        void (Transcript::*then)(const absl::Status&)) {
  submitted_bytes_ += cost;
  ClaimBacklog();
  context_.worker.Post(
      [self = shared_from_this(), cost, then, job = std::move(job)]() -> Worker::Completion {
        return [self, cost, then, result = job(self->context_.archive)] {
          const Share::Meter meter(self->share_);
          self->submitted_bytes_ -= cost;
          self->ClaimBacklog();
          std::invoke(then, *self, result);
        };
      });
}

void Transcript::Fail(const absl::Status& cause) {
  if (std::exchange(failed_, true)) return;
  state_ = State::kClosed;
  flush_timer_.reset();
  block_.Clear();
  block_bytes_ = 0;
  ClaimBacklog();
  LogWarning(absl::StrCat("cannot record ", unit_, " any further: ", cause.message()));
  StopIfRequired();
}

// From a timer, so that the session does not change while it is notifying its observers.
void Transcript::StopIfRequired() {
  if (session_ == nullptr || !session_->spec().recording_required() || stop_timer_) return;
  stop_timer_ = share_.After(Duration::zero(), [this] {
    wire::Stopper stopper;
    stopper.set_kind(wire::Stopper::RECORDING);
    session_->Stop(stopper);
  });
}

}  // namespace ptyd
