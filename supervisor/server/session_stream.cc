// The `watch` request.

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "proto/errors.h"
#include "proto/limits.h"
#include "supervisor/core/describe.h"
#include "supervisor/core/validate.h"
#include "supervisor/server/activity_sampler.h"
#include "supervisor/server/handlers.h"
#include "supervisor/server/peer.h"

namespace ptyd {
namespace {

constexpr size_t kMaxOutputEventBytes = 64 * kKiB;
// Each one that comes or goes is announced to all the others, and at the end recursively.
constexpr uint32_t kMaxViewers = 64;
constexpr ActivitySampler::Pace kSessionPace{std::chrono::milliseconds(2),
                                             std::chrono::milliseconds(200)};

// Buffers nothing: it is a cursor into the ring and a few flags, and sends only while the
// connection has room. So a stalled reader costs no memory, and finds a gap when it comes back.
class SessionStream : public Task, private SessionObserver, private Viewer {
 public:
  SessionStream(Call& call, Session& session, Services& services)
      : call_(call),
        watch_(call.request().watch()),
        session_(&session),
        cursor_(watch_.has_since() ? watch_.since() : session.ring().end()),
        acknowledged_(cursor_),
        loop_(services.loop) {
    if (watch_.viewer()) session.CountViewer(true);
    if (holds_lease()) session.Acknowledge(cursor_);
    subscription_ = session.Observe(*this);
    wire::Reply opening;
    *opening.mutable_session() = Describe(session, Detail::kFull);
    call.Send(std::move(opening));
    if (watch_.viewer() && !watch_.read_only() && !watch_.no_output())
      candidacy_ = services.screens.AddViewer(session, *this);
    if (watch_.activity())
      sampler_.emplace(loop_, call.peer().budget(), kSessionPace, [this] { SampleActivity(); });
  }

  ~SessionStream() override {
    subscription_.reset();
    candidacy_.reset();
    if (watch_.viewer() && session_ != nullptr) session_->CountViewer(false);
  }

  void Advance() override {
    while (call_.peer().connection().HasRoom()) {
      if (SendNotice() || SendOutput()) continue;
      if (session_->exited() && (watch_.no_output() || cursor_ == session_->ring().end()))
        SendEnd();
      return;
    }
  }

  void OnAck(uint64_t cursor) override {
    acknowledged_ = std::clamp(cursor, acknowledged_, cursor_);
    if (holds_lease()) session_->Acknowledge(std::min(cursor, cursor_));
    Advance();
  }

 private:
  template <typename Value>
  struct Due {
    Value value;
    // Not before the output up to here has been sent.
    uint64_t cursor;
  };

  uint64_t cursor() const override { return cursor_; }

  void SetAnswerer(bool answerer, uint64_t from) override {
    answerer_ = {answerer, from};
    AdvanceSoon();
  }

  void OnOutput(Session& /*session*/) override {
    if (sampler_) sampler_->ExpectChange();
    if (!sampling_) Advance();
  }

  // What was sampled before the input says nothing about the time after it.
  void OnInput(Session& /*session*/) override {
    activity_.reset();
    last_activity_.reset();
    if (sampler_) sampler_->ExpectChange();
  }

  void OnResize(Session& /*session*/) override {
    resized_ = true;
    Advance();
  }

  void OnChange(Session& /*session*/) override {
    changed_ = true;
    Advance();
  }

  void OnRemoved(Session& session) override {
    session_ = nullptr;
    call_.Finish(SessionNotFound(session.id()));
  }

  bool holds_lease() const {
    return !watch_.lease_token().empty() &&
           watch_.lease_token() == session_->status().lease().token();
  }

  void AdvanceSoon() {
    advance_timer_ = loop_.After(Duration::zero(), [this] { Advance(); });
  }

  void SampleActivity() {
    // The probe may read output. Advancing could end the stream under our feet.
    sampling_ = true;
    const uint64_t end_before = session_->ring().end();
    std::optional<wire::Activity> activity = session_->ProbeActivity();
    sampling_ = false;
    if (session_->ring().end() != end_before) AdvanceSoon();
    if (!activity || last_activity_ == activity->SerializeAsString()) return;
    last_activity_ = activity->SerializeAsString();
    activity_ = {*std::move(activity), session_->ring().end()};
    AdvanceSoon();
  }

  bool SendNotice() {
    wire::Reply reply;
    if (std::exchange(resized_, false)) {
      *reply.mutable_event()->mutable_resize() = session_->status().size();
    } else if (std::exchange(changed_, false) && !session_->exited()) {
      *reply.mutable_event()->mutable_state() = Describe(*session_, Detail::kBrief);
    } else if (answerer_ && answerer_->cursor <= cursor_) {
      reply.mutable_event()->set_answerer(answerer_->value);
      answerer_.reset();
    } else if (activity_ && (watch_.no_output() || activity_->cursor <= cursor_)) {
      *reply.mutable_event()->mutable_activity() = activity_->value;
      activity_.reset();
    } else {
      return false;
    }
    call_.Send(std::move(reply));
    return true;
  }

  size_t OutputAllowance() const {
    uint64_t allowance = watch_.no_output() ? 0 : kMaxOutputEventBytes;
    if (watch_.window_bytes() != 0)
      allowance = std::min(allowance, acknowledged_ + watch_.window_bytes() - cursor_);
    if (answerer_) allowance = std::min(allowance, answerer_->cursor - cursor_);
    return allowance;
  }

  bool SendOutput() {
    const size_t allowance = OutputAllowance();
    if (allowance == 0 || cursor_ == session_->ring().end()) return false;
    const Ring::Piece piece = session_->ring().ReadAt(cursor_, allowance);
    if (piece.gap) SendGap(*piece.gap);
    // What was skipped uses up none of the window.
    acknowledged_ += piece.cursor - cursor_;
    cursor_ = piece.cursor + piece.data.size();
    wire::Reply reply;
    wire::Output& output = *reply.mutable_event()->mutable_output();
    output.set_cursor(piece.cursor);
    output.set_data(piece.data.data(), piece.data.size());
    call_.Send(std::move(reply));
    return true;
  }

  void SendGap(const wire::Gap& gap) {
    wire::Reply reply;
    *reply.mutable_event()->mutable_gap() = gap;
    call_.Send(std::move(reply));
  }

  void SendEnd() {
    const Ring::Piece last = session_->ring().ReadAt(cursor_, 0, /*is_final=*/true);
    if (last.gap && !watch_.no_output()) SendGap(*last.gap);
    wire::Reply reply;
    *reply.mutable_event()->mutable_state() = Describe(*session_, Detail::kBrief);
    call_.Send(std::move(reply));
    call_.Finish(session_->launch_failure());
  }

  Call& call_;
  const wire::Watch& watch_;
  // Null once removed.
  Session* session_;
  uint64_t cursor_;
  uint64_t acknowledged_;
  Loop& loop_;
  bool resized_ = false;
  bool changed_ = false;
  bool sampling_ = false;
  std::optional<Due<bool>> answerer_;
  std::optional<Due<wire::Activity>> activity_;
  std::optional<std::string> last_activity_;
  std::optional<ActivitySampler> sampler_;
  std::unique_ptr<Subscription> advance_timer_;
  std::unique_ptr<Subscription> subscription_;
  std::unique_ptr<Subscription> candidacy_;
};

absl::Status PrepareWatch(const Handling& h) {
  const wire::Watch& watch = h.request.watch();
  PTYD_RETURN_IF_ERROR(ValidateCursor(watch.since(), h.session->ring().end()));
  if (watch.viewer() && h.session->viewers() >= kMaxViewers) {
    return MakeError(wire::Error::LIMIT_REACHED,
                     absl::StrCat("this session is at the limit of ", kMaxViewers, " viewers"));
  }
  if (watch.read_only()) h.call->peer().MakeReadOnly(*h.session);
  if (watch.lease_token().empty() || !h.session->status().has_lease()) return absl::OkStatus();
  if (watch.lease_token() != h.session->status().lease().token() ||
      h.call->caller().uid != h.session->spec().uid()) {
    return MakeError(wire::Error::DENIED, "that is not the token of this session's lease");
  }
  return h.call->peer().HoldLease(watch.lease_token());
}

}  // namespace

void HandleWatch(const Handling& h) {
  if (absl::Status ready = PrepareWatch(h); !ready.ok()) return h.call->Finish(ready);
  h.call->Run(std::make_unique<SessionStream>(*h.call, *h.session, h.services));
}

}  // namespace ptyd
