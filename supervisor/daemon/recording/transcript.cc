#include "supervisor/daemon/recording/transcript.h"

#include <algorithm>
#include <string>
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

absl::Status RefusalToStart(RecordingName::Kind kind, const absl::Status& cause) {
  if (kind == RecordingName::kAudit) {
    return WithReason(wire::Error::DENIED,
                      Annotate(cause, "the profile requires a recording, and none can be made"));
  }
  return WithReason(
      absl::IsResourceExhausted(cause) ? wire::Error::LIMIT_REACHED : wire::Error::UNAVAILABLE,
      Annotate(cause, "the command cannot be recorded, so it was not started"));
}

// What the heading cannot know.
wire::Session EndingOf(const Session& session) {
  const wire::Session all = Describe(session, Detail::kWithoutArgv);
  wire::Session ending;
  ending.set_name(all.name());
  ending.set_pid(all.pid());
  ending.set_cursor(all.cursor());
  ending.set_newlines(all.newlines());
  ending.set_state(all.state());
  ending.set_ended_at_us(all.ended_at_us());
  *ending.mutable_outcome() = all.outcome();
  *ending.mutable_usage() = all.usage();
  if (all.has_stopper()) *ending.mutable_stopper() = all.stopper();
  return ending;
}

}  // namespace

Transcript::Transcript(RecordingContext& context, Session& session, RecordingName::Kind kind)
    : context_(context),
      share_(session.share()),
      session_(&session),
      name_{session.spec().unit_name(), kind},
      // A paused command must not wait for a block to fill.
      full_block_bytes_(std::min(kFullBlockBytes, session.ring().capacity() / 4)),
      started_at_(share_.Now() - Duration(UnixMicrosNow() - session.spec().started_at_us())) {}

stored::Block Transcript::Heading() const {
  stored::Block heading;
  *heading.mutable_session() = Describe(*session_, Detail::kBrief);
  heading.set_from_inside(session_->spec().from_inside());
  return heading;
}

uint64_t Transcript::MaxBytes() const {
  return requested() ? UINT64_MAX : session_->spec().recording_bytes();
}

void Transcript::KeepInRing(std::optional<uint64_t> from) {
  if (requested() && session_ != nullptr) session_->KeepForRecording(from);
}

void Transcript::Begin() {
  const size_t stuck = requested() ? share_.recording_backlog.limit() : kStuckBacklogBytes;
  if (share_.recording_backlog.used() > stuck) {
    return OnBegun(absl::UnavailableError("the disk does not answer"));
  }
  state_ = State::kOpen;
  KeepInRing(0);
  Submit(
      kEntryBytes,
      [name = name_, heading = Heading(), max_bytes = MaxBytes()](Archive& archive) {
        return archive.Begin(name, heading, max_bytes);
      },
      [this](const absl::Status& result) { OnBegun(result); });
}

void Transcript::OnBegun(const absl::Status& result) {
  if (session_ != nullptr && (requested() || required())) {
    session_->OnRecordingBegun(result.ok() ? result : RefusalToStart(name_.kind, result));
  }
  OnWritten(result, 0);
}

void Transcript::OnWritten(const absl::Status& result, uint64_t cursor) {
  if (!result.ok()) Fail(result);
  if (state_ == State::kOpen) KeepInRing(cursor);
  Follow();
}

void Transcript::Resume() {
  // Its user may have deleted it since, and would not want it to begin again.
  if (requested() && !session_->status().recording_error().empty()) {
    failure_ = absl::AbortedError(session_->status().recording_error());
    state_ = State::kClosed;
    return Follow();
  }
  KeepInRing(session_->ring().start());
  context_.worker.Post([self = shared_from_this(), heading = Heading(),
                        max_bytes = MaxBytes()]() -> Worker::Completion {
    Archive& archive = self->context_.archive;
    const auto reopen = [&]() -> absl::StatusOr<std::optional<uint64_t>> {
      if (archive.Has(self->name_)) return archive.Resume(self->name_, max_bytes);
      // It has been deleted, or else the last daemon died before it could make it.
      if (heading.session().state() == wire::STATE_EXITED) return std::nullopt;
      PTYD_RETURN_IF_ERROR(archive.Begin(self->name_, heading, max_bytes));
      return 0;
    };
    return [self, cursor = reopen()] { self->OnResumed(cursor); };
  });
}

void Transcript::OnResumed(const absl::StatusOr<std::optional<uint64_t>>& cursor) {
  if (!cursor.ok()) return OnWritten(cursor.status(), 0);
  const std::optional<uint64_t> from = *cursor;
  if (!from) {
    state_ = State::kClosed;
    if (session_ != nullptr && !session_->exited()) Fail(absl::OutOfRangeError("it was cut short"));
    return Follow();
  }
  state_ = State::kOpen;
  cursor_ = *from;
  if (session_ == nullptr) {
    AddEntry(0).mutable_cut();
    return Close();
  }
  if (shows_its_error() && !session_->status().recording_error().empty()) {
    session_->NoteRecordingError(absl::OkStatus());
  }
  OnWritten(absl::OkStatus(), *from);
}

void Transcript::Follow() {
  if (session_ == nullptr) return;
  if (state_ == State::kOpen && !session_->launch_failure().ok()) {
    Close();
    state_ = State::kEnded;
    return context_.worker.Post([self = shared_from_this()]() -> Worker::Completion {
      self->context_.archive.Delete(self->name_);
      return [self] {};
    });
  }
  if (state_ == State::kOpen) {
    const bool caught_up = TakeOutput();
    if (caught_up && session_->exited()) {
      Close();
    } else if (block_bytes_ > 0 || !caught_up) {
      // With no room, the timer also brings us back here.
      FlushSoon();
    }
  }
  if (state_ == State::kClosed && session_->exited()) End();
}

// Requested recordings leave half of the user's backlog to the audit recordings.
bool Transcript::HasRoom() const {
  const Allowance& backlog = share_.recording_backlog;
  if (requested()) return last_chance_ || backlog.CheckRoom(backlog.limit() / 2).ok();
  return submitted_bytes_ < kMaxSessionBacklogBytes && backlog.CheckRoom(0).ok();
}

// Returns whether all of it was taken.
bool Transcript::TakeOutput() {
  const Ring ring = session_->ring();
  cursor_ = std::min(cursor_, ring.end());
  while (cursor_ < ring.end() && HasRoom()) {
    const Ring::Piece piece = ring.ReadOneStreamAt(cursor_, kEntryBytes);
    if (piece.gap) NoteGap(*piece.gap, ring.NewlinesBefore(piece.cursor));
    wire::Recording::Entry& entry = AddEntry(piece.data.size());
    entry.set_output(piece.data.data(), piece.data.size());
    entry.set_standard_error(piece.standard_error);
    cursor_ = piece.cursor + piece.data.size();
    if (block_bytes_ >= full_block_bytes_) Flush();
  }
  return cursor_ == ring.end();
}

void Transcript::NoteGap(const wire::Gap& gap, uint64_t newlines_before) {
  wire::Recording::Entry& entry = AddEntry(0);
  *entry.mutable_gap() = gap;
  entry.set_newlines_before(newlines_before);
  // An empty gap marks a crash of the daemon, which is not the command's doing.
  if (gap.from() < gap.to()) StopIfRequired();
}

void Transcript::NoteResize() {
  // The output so far was written for the old size.
  if (state_ != State::kOpen || !TakeOutput() || !HasRoom()) return;
  *AddEntry(0).mutable_resize() = session_->status().size();
  if (block_bytes_ >= full_block_bytes_) return Flush();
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
  Submit(
      std::exchange(block_bytes_, 0),
      [name = name_, block](Archive& archive) { return archive.Append(name, std::move(*block)); },
      [this, cursor = cursor_](const absl::Status& result) { OnWritten(result, cursor); });
}

void Transcript::Close() {
  state_ = State::kClosed;
  block_.set_last(true);
  Flush();
}

void Transcript::End() {
  state_ = State::kEnded;
  wire::Session ending = EndingOf(*session_);
  ending.set_recording_error(shows_its_error() ? session_->status().recording_error()
                                               : std::string(failure_.message()));
  Submit(
      0, [name = name_, ending](Archive& archive) { return archive.End(name, ending); },
      [this](const absl::Status& result) {
        if (!result.ok()) LogWarning(ToStd(Annotate(result, "cannot end " + name_.unit).message()));
      });
}

void Transcript::Detach(bool for_good) {
  last_chance_ = for_good;
  Follow();
  if (state_ == State::kOpen && for_good) {
    wire::Gap unread;
    unread.set_from(cursor_);
    cursor_ = session_->ring().end();
    unread.set_to(cursor_);
    NoteGap(unread, session_->ring().newlines());
    Close();
  }
  // Once more, because a finished session can be renamed.
  if (state_ >= State::kClosed && session_->exited()) End();
  Flush();
  stop_timer_.reset();
  session_ = nullptr;
}

void Transcript::Submit(size_t cost, std::function<absl::Status(Archive&)> job,
                        std::function<void(const absl::Status&)> then) {
  submitted_bytes_ += cost;
  ClaimBacklog();
  context_.worker.Post([self = shared_from_this(), cost, then = std::move(then),
                        job = std::move(job)]() -> Worker::Completion {
    return [self, cost, then, result = job(self->context_.archive)] {
      const Share::Meter meter(self->share_);
      self->submitted_bytes_ -= cost;
      self->ClaimBacklog();
      then(result);
    };
  });
}

void Transcript::Fail(const absl::Status& cause) {
  if (!failure_.ok()) return;
  failure_ = cause;
  state_ = std::max(state_, State::kClosed);
  flush_timer_.reset();
  block_.Clear();
  block_bytes_ = 0;
  ClaimBacklog();
  KeepInRing(std::nullopt);
  LogWarning(absl::StrCat("cannot record ", name_.unit, " any further: ", cause.message()));
  if (session_ != nullptr && shows_its_error() && session_->status().recording_error().empty()) {
    session_->NoteRecordingError(cause);
  }
  StopIfRequired();
}

// From a timer, so that the session does not change while it is notifying its observers.
void Transcript::StopIfRequired() {
  if (session_ == nullptr || !required() || stop_timer_) return;
  stop_timer_ = share_.After(Duration::zero(), [this] {
    wire::Stopper stopper;
    stopper.set_kind(wire::Stopper::RECORDING);
    session_->Stop(stopper);
  });
}

}  // namespace ptyd
