#include "supervisor/daemon/screen/session_screen.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/log.h"
#include "proto/errors.h"

namespace ptyd::screen {
namespace {

using std::chrono::milliseconds;

// Output is sent in batches, so that an echo pays for none of this. Only a program that waits for
// ptyd-screen's answer feels the delay.
constexpr milliseconds kAnsweringDelay{1};
constexpr milliseconds kWatchingDelay{50};
// A process that owes something, and is silent for the whole of such a period, is replaced.
constexpr milliseconds kSilenceDeadline{3000};
constexpr std::chrono::minutes kKeptAfterEnd{5};
constexpr milliseconds kFirstRestartDelay{25};
constexpr int kMaxRestartDoublings = 11;
// After so many failures in a row the kept output is blamed, and after one more, requests fail.
constexpr int kFailuresBeforeSkipping = 3;
// A few bytes can cost seconds on a large screen. A process that puts its owner so far in debt,
// with output that it was sent earlier, is replaced.
constexpr milliseconds kLongestHelperPause{1000};
constexpr milliseconds kCpuCheckInterval{100};
// The scrollback costs as much as so many rows.
constexpr size_t kScrollbackCostInRows = 100;

// For each user who asks.
constexpr int kMaxOpenSnapshots = 64;
constexpr size_t kMaxQueryBytes = 256;
constexpr size_t kMaxQueuedResizings = 64;
constexpr int kMessagesPerTurn = 16;

// The stored checkpoint is this, and then ptyd-screen's own bytes.
struct StoredHead {
  uint64_t answered = 0;
  uint64_t resized = 0;
};

StoredHead LoadHead(const Session& session) {
  StoredHead head;
  if (session.checkpoint().size() < sizeof head) return head;
  std::memcpy(&head, session.checkpoint().data(), sizeof head);
  head.answered = std::min(head.answered, session.ring().end());
  return head;
}

std::string_view StoredState(const Session& session) {
  return session.checkpoint().substr(std::min(sizeof(StoredHead), session.checkpoint().size()));
}

uint64_t LastBoundary(const Header& header) {
  return header.cursor - std::min(header.cursor, header.unfinished_bytes);
}

}  // namespace

SessionScreen::SessionScreen(Undertaker& undertaker, Session& session)
    : share_(session.share()),
      undertaker_(undertaker),
      session_(session),
      answerer_(share_, session, LoadHead(session).answered),
      checkpoint_(StoredState(session)),
      searched_(LoadHead(session).answered),
      resized_(LoadHead(session).resized != 0),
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
  if (session_.ring().end() > 0 && !std::exchange(resized_, true)) StoreCheckpoint();
  if (!process_) return;
  if (const absl::Status room = ClaimCells(); !room.ok()) {
    return Abandon(room);
  }
  if (resizings_.size() == kMaxQueuedResizings) resizings_.pop_back();
  resizings_.push_back({session_.ring().end(), session_.status().size()});
  PumpSoon();
}

void SessionScreen::Abandon(const absl::Status& cause) {
  StopProcess();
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
  rest_timer_.reset();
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
  if (!process_) {
    if (const absl::Status room = ClaimCells(); !room.ok()) {
      return Abandon(room);
    }
    if (const absl::Status started = StartProcess(); !started.ok()) return Replace(started);
  }
  // The socket's buffer bounds this.
  while (SendNext()) WatchDeadline();
  WatchCpuTime();
}

absl::Status SessionScreen::ClaimCells() {
  const wire::Size& size = session_.status().size();
  const size_t wanted =
      std::max(cells_.amount(), size.cols() * (size.rows() + kScrollbackCostInRows));
  if (!share_.screen_cells.CheckRoom(wanted - cells_.amount()).ok()) {
    return MakeError(wire::Error::LIMIT_REACHED,
                     "screen limit reached: this user's screens are too large together; remove a "
                     "session, or make this one smaller");
  }
  cells_.Resize(wanted);
  return absl::OkStatus();
}

absl::Status SessionScreen::StartProcess() {
  PTYD_ASSIGN_OR_RETURN(process_, Process::Start(share_, undertaker_, [this] { OnReady(); }));
  const Ring ring = session_.ring();
  const bool skip =
      std::exchange(output_too_costly_, false) || failures_ >= kFailuresBeforeSkipping;
  sent_ = taken_ = skip ? ring.end() : ring.start();
  // A new socket has room for these. From the very start, the output itself sets the modes.
  SendSize(session_.status().size());
  if (sent_ > 0 || resized_)
    process_->Send({.kind = Header::kRestore}, sent_ > 0 ? checkpoint_ : "");
  if (sent_ > 0) process_->Send({.kind = Header::kOutput, .cursor = sent_});
  return absl::OkStatus();
}

bool SessionScreen::SendNext() {
  if (!resizings_.empty() && resizings_.front().cursor <= sent_) {
    if (!SendSize(resizings_.front().size)) return false;
    resizings_.pop_front();
    return true;
  }
  // One at a time, so that each is paid for before the next is drawn.
  if (HasUnsentRequest() && requests_.front().cursor <= sent_) {
    drawing_ = process_->Send({.kind = Header::kSnapshotRequest}, requests_.front().query);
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
  const Header::Kind kind = turn.screen_answers ? Header::kOutputToAnswer : Header::kOutput;
  if (!process_->Send({.kind = kind, .cursor = from}, data)) return false;
  sent_ = from + data.size();
  return true;
}

bool SessionScreen::SendSize(const wire::Size& size) {
  return process_->Send({.kind = Header::kResize,
                         .cols = static_cast<uint16_t>(size.cols()),
                         .rows = static_cast<uint16_t>(size.rows())});
}

void SessionScreen::OnReady() {
  if (const absl::Status received = ReceiveWaiting(); !received.ok()) return Replace(received);
  if (!process_) return;
  share_.SpendHelperTime(process_->TakeCpuTime());
  if (!Owed()) deadline_timer_.reset();
  if (!Owed()) cpu_timer_.reset();
  // A small rest is left to the timer, which makes a batch of it.
  if (!pump_timer_ || HasUnsentRequest() || session_.ring().end() - sent_ >= kMaxPayloadBytes)
    Pump();
  RestIfDone();
}

absl::Status SessionScreen::ReceiveWaiting() {
  PayloadBuffer buffer;
  for (int i = 0; i < kMessagesPerTurn && process_; ++i) {
    PTYD_ASSIGN_OR_RETURN(const std::optional<Message> message, process_->Receive(buffer));
    if (!message) break;
    PTYD_RETURN_IF_ERROR(Handle(*message));
  }
  return absl::OkStatus();
}

absl::Status SessionScreen::Handle(const Message& message) {
  const Header& header = message.header;
  if (header.cursor < taken_ || header.cursor > sent_) {
    return absl::InternalError("ptyd-screen reported output that it was not sent");
  }
  if (header.kind == Header::kCheckpoint) {
    checkpoint_ = message.payload.substr(0, kMaxCheckpointBytes - sizeof(StoredHead));
    return absl::OkStatus();
  }
  if (header.kind != Header::kProgress) return TakeSnapshotPart(message);
  heard_from_ = heard_from_ || header.cursor > taken_;
  taken_ = header.cursor;
  if (taken_ == session_.ring().end()) failures_ = 0;
  answerer_.Advance(LastBoundary(header));
  // Stored first: if the daemon is killed in between, no answer is better than two.
  StoreCheckpoint();
  answerer_.Deliver(message.payload);
  return absl::OkStatus();
}

absl::Status SessionScreen::TakeSnapshotPart(const Message& message) {
  if (!drawing_ || snapshot_.size() + message.payload.size() > kMaxSnapshotBytes) {
    return absl::InternalError("ptyd-screen sent more than it was asked for");
  }
  snapshot_ += message.payload;
  if (message.header.kind != Header::kSnapshotEnd) return absl::OkStatus();
  heard_from_ = true;
  failures_ = 0;
  wire::Snapshot snapshot;
  snapshot.set_payload(std::exchange(snapshot_, {}));
  snapshot.set_cursor(LastBoundary(message.header));
  requests_.front().asker->SpendHelperTime(process_->TakeCpuTime());
  const Done done = std::move(requests_.front().done);
  requests_.pop_front();
  drawing_ = false;
  done(std::move(snapshot));
  return absl::OkStatus();
}

void SessionScreen::StoreCheckpoint() {
  const StoredHead head = {.answered = answerer_.answered(), .resized = resized_ ? 1U : 0U};
  std::string stored(sizeof head, '\0');
  std::memcpy(stored.data(), &head, sizeof head);
  session_.StoreCheckpoint(stored + checkpoint_);
}

void SessionScreen::WatchDeadline() {
  if (deadline_timer_ || !Owed()) return;
  heard_from_ = false;
  deadline_timer_ = share_.After(kSilenceDeadline, [this] {
    deadline_timer_.reset();
    if (!heard_from_ && Owed()) {
      return Replace(absl::DeadlineExceededError("ptyd-screen stopped answering"));
    }
    WatchDeadline();
  });
}

void SessionScreen::WatchCpuTime() {
  if (cpu_timer_ || !Owed()) return;
  cpu_timer_ = share_.After(kCpuCheckInterval, [this] {
    cpu_timer_.reset();
    share_.SpendHelperTime(process_->TakeCpuTime());
    if (taken_ == sent_ || share_.HelperPause() <= kLongestHelperPause) return WatchCpuTime();
    output_too_costly_ = true;
    StopProcess();
    if (!session_.exited() || !requests_.empty()) Pump();
  });
}

void SessionScreen::Replace(const absl::Status& cause) {
  LogWarning("session " + session_.id() + ": " + std::string(cause.message()));
  StopProcess();
  const milliseconds delay = kFirstRestartDelay * (1 << std::min(failures_, kMaxRestartDoublings));
  restart_timer_ = share_.After(delay, [this] {
    restart_timer_.reset();
    if (!session_.exited() || !requests_.empty()) Pump();
  });
  if (++failures_ > kFailuresBeforeSkipping) {
    Abandon(WithReason(wire::Error::UNAVAILABLE, Annotate(cause, "the screen is not available")));
  }
}

void SessionScreen::StopProcess() {
  if (process_) share_.SpendHelperTime(process_->TakeCpuTime());
  process_.reset();
  cells_.Resize(0);
  cpu_timer_.reset();
  rest_timer_.reset();
  pump_timer_.reset();
  deadline_timer_.reset();
  resizings_.clear();
  snapshot_.clear();
  drawing_ = false;
}

void SessionScreen::RestIfDone() {
  if (!process_ || !session_.exited() || !requests_.empty()) return;
  if (!resized_ && session_.ring().start() == 0) return StopProcess();
  rest_timer_ = share_.After(kKeptAfterEnd, [this] { StopProcess(); });
}

}  // namespace ptyd::screen
