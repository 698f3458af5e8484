#include "supervisor/daemon/screen/session_screen.h"

#include <algorithm>
#include <cstring>
#include <utility>
#include <variant>

#include "base/log.h"
#include "proto/errors.h"

namespace ptyd::screen {
namespace {

using std::chrono::milliseconds;

// Output is sent in batches, so that an echo pays for none of this. Only a program that waits for
// ptyd-screen's answer feels the delay.
constexpr milliseconds kAnsweringDelay{1};
constexpr milliseconds kWatchingDelay{50};
// A helper that has work to do, and makes no progress for this long, is replaced.
constexpr milliseconds kSilenceDeadline{3000};
constexpr std::chrono::minutes kKeptAfterEnd{5};
constexpr milliseconds kFirstRestartDelay{25};
constexpr int kMaxRestartDoublings = 11;
// After so many failures in a row, the output in the ring may be what kills the helper, so the next
// one starts at its end. If that one fails too, so do the waiting snapshots.
constexpr int kFailuresBeforeSkipping = 3;
// A few bytes can cost seconds on a large screen, and cannot be taken back once sent. A helper that
// has used so much CPU time that its owner must pause for longer than this is replaced.
constexpr milliseconds kLongestHelperPause{1000};
constexpr milliseconds kCpuCheckInterval{100};
// The scrollback costs as much as so many rows.
constexpr size_t kScrollbackCostInRows = 100;

// For each user who asks.
constexpr int kMaxOpenSnapshots = 64;
constexpr size_t kMaxQueryBytes = 256;
constexpr size_t kMaxQueuedResizings = 64;
constexpr int kMessagesPerTurn = 16;

// The stored checkpoint is this, then the history of sizes, and then ptyd-screen's own bytes.
struct StoredHead {
  uint64_t answered = 0;
  // Release 0.1.0 stored no history, only whether the size had changed after some output.
  uint32_t resized = 0;
  uint32_t history_bytes = 0;
};
constexpr size_t kMaxStateBytes = kMaxCheckpointBytes - sizeof(StoredHead) - SizeHistory::kMaxBytes;

StoredHead LoadHead(const Session& session) {
  StoredHead head;
  if (session.checkpoint().size() < sizeof head) return head;
  std::memcpy(&head, session.checkpoint().data(), sizeof head);
  head.answered = std::min(head.answered, session.ring().end());
  return head;
}

std::string_view StoredFrom(const Session& session, size_t offset) {
  return session.checkpoint().substr(
      std::min(sizeof(StoredHead) + offset, session.checkpoint().size()));
}

SizeChange PresentSize(const Session& session) {
  return {session.ring().end(), session.status().size().cols(), session.status().size().rows()};
}

SizeHistory LoadSizes(const Session& session) {
  const StoredHead head = LoadHead(session);
  SizeHistory sizes(StoredFrom(session, 0).substr(0, head.history_bytes));
  SizeChange size = PresentSize(session);
  if (head.history_bytes == 0 && head.resized == 0) size.cursor = 0;
  sizes.Note(size);
  return sizes;
}

// Where the last whole character or sequence ends.
uint64_t LastBoundary(const Position& position) {
  return position.cursor - std::min(position.cursor, position.unfinished_bytes);
}

}  // namespace

SessionScreen::SessionScreen(ProcessStarter& starter, Session& session)
    : share_(session.share()),
      starter_(starter),
      session_(session),
      answerer_(share_, session, LoadHead(session).answered),
      checkpoint_(StoredFrom(session, LoadHead(session).history_bytes).substr(0, kMaxStateBytes)),
      searched_(LoadHead(session).answered),
      sizes_(LoadSizes(session)),
      cells_(share_.screen_cells) {}

void SessionScreen::OnOutput() {
  if (!needed_ && !FoundEscape()) return;
  needed_ = true;
  // The next daemon must not answer what a viewer was left to answer.
  if (answerer_.has_viewer()) StoreCheckpoint();
  const Ring ring = session_.ring();
  if (ring.end() - sent_ >= std::min(kMaxPayloadBytes, ring.capacity() / 4)) return Pump();
  PumpSoon();
}

bool SessionScreen::FoundEscape() {
  const Ring ring = session_.ring();
  while (searched_ < ring.end()) {
    const Ring::Piece piece = ring.ReadAt(searched_, ring.capacity());
    if (piece.data.find('\x1b') != std::string_view::npos) return true;
    searched_ = piece.cursor + piece.data.size();
  }
  return false;
}

void SessionScreen::OnResize() {
  sizes_.Note(PresentSize(session_));
  StoreCheckpoint();
  if (!helper_) return;
  if (const absl::Status room = ClaimCells(PresentSize(session_)); !room.ok()) {
    return Abandon(room);
  }
  if (resizings_.size() == kMaxQueuedResizings) resizings_.pop_back();
  resizings_.push_back(PresentSize(session_));
  PumpSoon();
}

void SessionScreen::Abandon(const absl::Status& cause) {
  StopHelper();
  for (const Request& request : std::exchange(requests_, {})) request.done(cause);
}

void SessionScreen::Snapshot(Share& asker, const std::string& query, Done done) {
  // The owner's requests can wait for helper time. Another user's would hold up the owner's.
  const bool cannot_pay = &asker != &share_ && asker.HelperPause() > Duration::zero();
  if (query.size() > kMaxQueryBytes || cannot_pay ||
      std::ranges::count(requests_, &asker, &Request::asker) == kMaxOpenSnapshots) {
    return done(MakeError(wire::Error::LIMIT_REACHED,
                          "screen limit reached: too many requests at once, or too long a query"));
  }
  requests_.push_back({session_.ring().end(), &asker, query, std::move(done)});
  needed_ = true;
  restart_timer_.reset();
  retire_timer_.reset();
  Pump();
}

void SessionScreen::PumpSoon() {
  if (pump_timer_) return;
  const bool may_answer = answerer_.answered() < session_.ring().end();
  PumpAfter(may_answer ? kAnsweringDelay : kWatchingDelay);
}

void SessionScreen::PumpAfter(Duration delay) {
  pump_timer_ = share_.After(delay, [this] {
    pump_timer_.reset();
    Pump();
  });
}

void SessionScreen::Pump() {
  if (restart_timer_) return;
  if (const Duration pause = share_.HelperPause(); pause > Duration::zero())
    return PumpAfter(pause);
  if (!helper_) {
    if (const absl::Status room = ClaimCells(PresentSize(session_)); !room.ok()) {
      return Abandon(room);
    }
    if (const absl::Status started = StartHelper(); !started.ok()) return Replace(started);
  }
  // The socket's buffer bounds this.
  while (SendNext()) WatchDeadline();
  WatchCpuTime();
}

absl::Status SessionScreen::ClaimCells(const SizeChange& size) {
  const size_t wanted = std::max(cells_.amount(), size.cols * (size.rows + kScrollbackCostInRows));
  if (!share_.screen_cells.CheckRoom(wanted - cells_.amount()).ok()) {
    return MakeError(wire::Error::LIMIT_REACHED,
                     "screen limit reached: this user's screens are too large together; remove a "
                     "session, or make this one smaller");
  }
  cells_.Resize(wanted);
  return absl::OkStatus();
}

absl::Status SessionScreen::StartHelper() {
  PTYD_ASSIGN_OR_RETURN(helper_, Helper::Start(share_, starter_, [this] { OnReady(); }));
  const Ring ring = session_.ring();
  const bool skip =
      std::exchange(output_too_costly_, false) || failures_ >= kFailuresBeforeSkipping;
  sent_ = taken_ = skip ? ring.end() : ring.start();
  resizings_ = sizes_.From(sent_);
  const auto has_room = [this](const SizeChange& size) { return ClaimCells(size).ok(); };
  if (!std::ranges::all_of(resizings_, has_room)) resizings_ = {PresentSize(session_)};
  const bool first_size_is_known = resizings_.front().cursor <= sent_;
  // A new socket has room for these.
  SendSize(resizings_.front());
  resizings_.pop_front();
  if (sent_ > 0) {
    helper_->Send(Restore{checkpoint_});
    helper_->Send(Output{.cursor = sent_});
  } else if (!first_size_is_known) {
    // No checkpoint: the output is whole, and sets the modes itself.
    helper_->Send(Restore{});
  }
  return absl::OkStatus();
}

bool SessionScreen::SendNext() {
  if (!resizings_.empty() && resizings_.front().cursor <= sent_) {
    if (!SendSize(resizings_.front())) return false;
    resizings_.pop_front();
    return true;
  }
  // One at a time, so that each is paid for before the next is drawn.
  if (HasUnsentRequest() && requests_.front().cursor <= sent_) {
    drawing_ = helper_->Send(SnapshotRequest{requests_.front().query});
    return drawing_;
  }
  return SendOutput(resizings_.empty() ? session_.ring().end() : resizings_.front().cursor);
}

bool SessionScreen::SendOutput(uint64_t limit) {
  const Ring ring = session_.ring();
  if (sent_ == ring.end()) return false;
  const uint64_t from = std::clamp(ring.start(), sent_, limit);
  const Answerer::Turn turn = answerer_.TurnAt(from);
  const uint64_t size = std::min({limit - from, turn.end - from, uint64_t{kMaxPayloadBytes}});
  const std::string_view data = size == 0 ? "" : ring.ReadAt(from, size).data;
  if (!helper_->Send(Output{from, turn.screen_answers, data})) return false;
  sent_ = from + data.size();
  return true;
}

bool SessionScreen::SendSize(const SizeChange& size) {
  return helper_->Send(
      Resize{.cols = static_cast<uint16_t>(size.cols), .rows = static_cast<uint16_t>(size.rows)});
}

void SessionScreen::OnReady() {
  if (const absl::Status received = ReceiveWaiting(); !received.ok()) return Replace(received);
  if (!helper_) return;
  share_.SpendHelperTime(helper_->TakeCpuTime());
  if (!HelperHasWork()) deadline_timer_.reset();
  if (!HelperHasWork()) cpu_timer_.reset();
  // A little unsent output waits for the timer, so that it goes in one batch with what follows.
  if (!pump_timer_ || HasUnsentRequest() || session_.ring().end() - sent_ >= kMaxPayloadBytes)
    Pump();
  StopHelperIfDone();
}

absl::Status SessionScreen::ReceiveWaiting() {
  MessageBuffer buffer;
  const auto handle = [this](const auto& report) {
    PTYD_RETURN_IF_ERROR(CheckPosition(report.at));
    return Handle(report);
  };
  for (int i = 0; i < kMessagesPerTurn && helper_; ++i) {
    const ipc::Received<Report> received = helper_->Receive(buffer);
    if (received.status == ipc::Arrival::kNothingYet) break;
    if (received.status == ipc::Arrival::kClosed)
      return absl::UnavailableError("ptyd-screen ended");
    if (received.status == ipc::Arrival::kMalformed) {
      return absl::InternalError("ptyd-screen sent a malformed message");
    }
    PTYD_RETURN_IF_ERROR(std::visit(handle, received.message));
  }
  return absl::OkStatus();
}

absl::Status SessionScreen::CheckPosition(const Position& position) const {
  if (position.cursor >= taken_ && position.cursor <= sent_) return absl::OkStatus();
  return absl::InternalError("ptyd-screen reported output that it was not sent");
}

absl::Status SessionScreen::Handle(const Checkpoint& checkpoint) {
  checkpoint_ = checkpoint.bytes.substr(0, kMaxStateBytes);
  return absl::OkStatus();
}

absl::Status SessionScreen::Handle(const Progress& progress) {
  heard_from_ = heard_from_ || progress.at.cursor > taken_;
  taken_ = progress.at.cursor;
  if (taken_ == session_.ring().end()) failures_ = 0;
  answerer_.Advance(LastBoundary(progress.at));
  // Stored first: if the daemon is killed in between, no answer is better than two.
  StoreCheckpoint();
  answerer_.Deliver(progress.answers);
  return absl::OkStatus();
}

absl::Status SessionScreen::Handle(const SnapshotPart& part) {
  if (!drawing_ || snapshot_.size() + part.bytes.size() > kMaxSnapshotBytes) {
    return absl::InternalError("ptyd-screen sent more than it was asked for");
  }
  snapshot_ += part.bytes;
  if (!part.last) return absl::OkStatus();
  heard_from_ = true;
  failures_ = 0;
  wire::Snapshot snapshot;
  snapshot.set_payload(std::exchange(snapshot_, {}));
  snapshot.set_cursor(LastBoundary(part.at));
  requests_.front().asker->SpendHelperTime(helper_->TakeCpuTime());
  const Done done = std::move(requests_.front().done);
  requests_.pop_front();
  drawing_ = false;
  done(std::move(snapshot));
  return absl::OkStatus();
}

void SessionScreen::StoreCheckpoint() {
  const std::string history = sizes_.Encode();
  const StoredHead head = {.answered = answerer_.answered(),
                           .history_bytes = static_cast<uint32_t>(history.size())};
  std::string stored(sizeof head, '\0');
  std::memcpy(stored.data(), &head, sizeof head);
  session_.StoreCheckpoint(stored + history + checkpoint_);
}

void SessionScreen::WatchDeadline() {
  if (deadline_timer_ || !HelperHasWork()) return;
  heard_from_ = false;
  deadline_timer_ = share_.After(kSilenceDeadline, [this] {
    deadline_timer_.reset();
    if (!heard_from_ && HelperHasWork()) {
      return Replace(absl::DeadlineExceededError("ptyd-screen stopped answering"));
    }
    WatchDeadline();
  });
}

void SessionScreen::WatchCpuTime() {
  if (cpu_timer_ || !HelperHasWork()) return;
  cpu_timer_ = share_.After(kCpuCheckInterval, [this] {
    cpu_timer_.reset();
    share_.SpendHelperTime(helper_->TakeCpuTime());
    if (taken_ == sent_ || share_.HelperPause() <= kLongestHelperPause) return WatchCpuTime();
    output_too_costly_ = true;
    StopHelper();
    if (!session_.exited() || !requests_.empty()) Pump();
  });
}

void SessionScreen::Replace(const absl::Status& cause) {
  LogWarning("session " + session_.id() + ": " + std::string(cause.message()));
  StopHelper();
  const milliseconds delay = kFirstRestartDelay * (1 << std::min(failures_, kMaxRestartDoublings));
  restart_timer_ = share_.After(delay, [this] {
    restart_timer_.reset();
    if (!session_.exited() || !requests_.empty()) Pump();
  });
  if (++failures_ > kFailuresBeforeSkipping) {
    Abandon(WithReason(wire::Error::UNAVAILABLE, Annotate(cause, "the screen is not available")));
  }
}

void SessionScreen::StopHelper() {
  if (helper_) share_.SpendHelperTime(helper_->TakeCpuTime());
  helper_.reset();
  cells_.Resize(0);
  cpu_timer_.reset();
  retire_timer_.reset();
  pump_timer_.reset();
  deadline_timer_.reset();
  resizings_.clear();
  snapshot_.clear();
  drawing_ = false;
}

void SessionScreen::StopHelperIfDone() {
  if (!helper_ || !session_.exited() || !requests_.empty()) return;
  if (sizes_.complete() && session_.ring().start() == 0) return StopHelper();
  retire_timer_ = share_.After(kKeptAfterEnd, [this] { StopHelper(); });
}

}  // namespace ptyd::screen
