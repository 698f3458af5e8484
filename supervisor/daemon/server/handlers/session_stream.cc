// The `watch` request.

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/clock.h"
#include "proto/errors.h"
#include "proto/limits.h"
#include "supervisor/daemon/server/handlers/activity_sampler.h"
#include "supervisor/daemon/server/handlers/handlers.h"
#include "supervisor/daemon/server/handlers/session_task.h"
#include "supervisor/daemon/server/peer.h"
#include "supervisor/daemon/session/activity_probe.h"
#include "supervisor/daemon/session/describe.h"
#include "supervisor/daemon/session/validate.h"

namespace ptyd {
namespace {

constexpr size_t kMaxOutputEventBytes = 64 * kKiB;
// Each one that comes or goes is announced to all the others.
constexpr uint32_t kMaxViewers = 64;
constexpr ActivitySampler::Pace kSessionPace{std::chrono::milliseconds(2),
                                             std::chrono::milliseconds(200)};

// Somebody who may only read leaves no trace on the session.
bool IsViewer(const wire::Watch& watch, Rights rights) {
  return watch.viewer() && rights.Has(ForeignAction::kType);
}

wire::Session DescribeAtStart(const Session& session, const wire::Watch& watch, Rights rights) {
  wire::Session described = Describe(session, Detail::kWithoutArgv);
  if (!watch.command() || !session.status().has_command()) return described;
  *described.mutable_command() = session.status().command();
  if (!rights.Has(ForeignAction::kType)) described.mutable_command()->clear_key();
  return described;
}

// Buffers nothing: it is a cursor into the ring and a few flags, and sends only while the
// connection has room. So a stalled reader costs no memory, and finds a gap when it comes back.
class SessionStream : public SessionTask, private ViewerStream {
 public:
  SessionStream(Call& opened, Session& watched, Screens& screens, Rights rights)
      : SessionTask(opened, watched),
        watch_(opened.request().watch()),
        cursor_(watch_.has_since() ? watch_.since() : watched.ring().end()),
        acknowledged_(cursor_) {
    const bool is_viewer = IsViewer(watch_, rights);
    if (is_viewer) JoinViewers();
    if (holds_lease()) watched.Acknowledge(cursor_);
    opened.SendSession(DescribeAtStart(watched, watch_, rights), watched);
    changed_ = false;
    // A command that has pipes expects no answer from a terminal.
    if (is_viewer && !watch_.read_only() && !watch_.no_output() && !watched.spec().pipes())
      candidacy_ = screens.AddViewer(watched, *this);
    if (watch_.activity())
      sampler_.emplace(opened.share(), kSessionPace, [this] { SampleActivity(); });
  }

  ~SessionStream() override {
    candidacy_.reset();
    session().RemoveViewer(viewer_);
  }

  void Advance() override {
    if (std::exchange(stirred_, false) && sampler_) sampler_->ExpectChange();
    while (removed() ? call().peer().connection().HasRoom() : call().MayContinue()) {
      if (SendNotice() || SendOutput()) continue;
      if (session().exited() && (watch_.no_output() || cursor_ == session().ring().end()))
        return SendEnd();
      break;
    }
    if (removed()) call().Finish(SessionNotFound(session().id()));
  }

  void OnAck(uint64_t cursor) override {
    acknowledged_ = std::clamp(cursor, acknowledged_, cursor_);
    if (holds_lease()) session().Acknowledge(std::min(cursor, cursor_));
    call().Wake();
  }

 private:
  template <typename Value>
  struct Due {
    Value value;
    // Not before the output up to here has been sent.
    uint64_t cursor;
  };

  uint64_t cursor() const override { return cursor_; }

  void JoinViewers() {
    viewer_.from_inside = !call().caller().sandbox_id.empty();
    viewer_.described.set_uid(call().caller().uid);
    viewer_.described.set_read_only(watch_.read_only());
    viewer_.described.set_since_us(UnixMicrosNow());
    if (watch_.has_place()) {
      // Field by field: a copy of the message would keep its unknown fields, of any size.
      viewer_.described.mutable_place()->set_terminal(watch_.place().terminal());
      viewer_.described.mutable_place()->set_host(watch_.place().host());
      viewer_.detach = [this](uid_t asker) { Detach(asker); };
    }
    session().AddViewer(viewer_);
  }

  // Not by Wake, which would wait for a client that does not read.
  void Detach(uid_t asker) {
    const std::string who =
        asker == call().caller().uid ? "another client" : absl::StrCat("uid ", asker);
    detachment_ = call().share().After(Duration::zero(), [this, who] {
      call().Finish(MakeError(wire::Error::DETACHED,
                              absl::StrCat("detached from ", session().id(), " by ", who)));
    });
  }

  void SetAnswerer(bool answerer, uint64_t from) override {
    answerer_ = {answerer, from};
    call().Wake();
  }

  void OnOutput(Session& /*session*/) override {
    stirred_ = true;
    call().Wake();
  }

  // What was sampled before the input says nothing about the time after it.
  void OnInput(Session& typed_into) override {
    if (!sampler_) return;
    probe_.reset();
    activity_.reset();
    last_activity_.reset();
    OnOutput(typed_into);
  }

  void OnResize(Session& /*session*/) override {
    resized_ = true;
    call().Wake();
  }

  void OnChange(Session& /*session*/) override {
    changed_ = true;
    call().Wake();
  }

  bool holds_lease() const {
    return !watch_.lease_token().empty() &&
           watch_.lease_token() == session().status().lease().token();
  }

  void SampleActivity() {
    if (probe_) return;
    probe_ = ProbeSessions(call().share(), {&session()}, [this](const auto& probed) {
      probe_.reset();
      NoteActivity(probed.front().activity);
    });
  }

  void NoteActivity(const std::optional<wire::Activity>& activity) {
    if (!activity || last_activity_ == activity->SerializeAsString()) return;
    last_activity_ = activity->SerializeAsString();
    activity_ = {*activity, session().ring().end()};
    activity_->value.set_inputs(session().io().inputs());
    call().Wake();
  }

  bool SendNotice() {
    wire::Reply reply;
    if (std::exchange(resized_, false)) {
      *reply.mutable_event()->mutable_resize() = session().status().size();
    } else if (std::exchange(changed_, false) && !session().exited()) {
      *reply.mutable_event()->mutable_state() = Describe(session(), Detail::kBrief);
    } else if (answerer_ && answerer_->cursor <= cursor_) {
      reply.mutable_event()->set_answerer(answerer_->value);
      answerer_.reset();
    } else if (activity_ && (watch_.no_output() || activity_->cursor <= cursor_)) {
      *reply.mutable_event()->mutable_activity() = activity_->value;
      activity_.reset();
    } else {
      return false;
    }
    call().Send(std::move(reply));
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
    if (allowance == 0 || cursor_ == session().ring().end()) return false;
    const Ring::Piece piece = session().ring().ReadOneStreamAt(cursor_, allowance);
    if (piece.gap) SendGap(*piece.gap);
    // What was skipped uses up none of the window.
    acknowledged_ += piece.cursor - cursor_;
    cursor_ = piece.cursor + piece.data.size();
    wire::Reply reply;
    wire::Output& output = *reply.mutable_event()->mutable_output();
    output.set_cursor(piece.cursor);
    output.set_data(piece.data.data(), piece.data.size());
    output.set_standard_error(piece.standard_error);
    call().Send(std::move(reply));
    return true;
  }

  void SendGap(const wire::Gap& gap) {
    call().share().tally.Count(gap);
    wire::Reply reply;
    *reply.mutable_event()->mutable_gap() = gap;
    call().Send(std::move(reply));
  }

  void SendEnd() {
    const Ring::Piece last = session().ring().ReadAt(cursor_, 0, /*is_final=*/true);
    if (last.gap && !watch_.no_output()) SendGap(*last.gap);
    wire::Reply reply;
    *reply.mutable_event()->mutable_state() = Describe(session(), Detail::kBrief);
    call().Send(std::move(reply));
    call().Finish(session().launch_failure());
  }

  const wire::Watch& watch_;
  SessionViewer viewer_;
  uint64_t cursor_;
  uint64_t acknowledged_;
  bool resized_ = false;
  bool changed_ = false;
  // There has been input or output, so the activity is likely to change.
  bool stirred_ = false;
  std::optional<Due<bool>> answerer_;
  std::optional<Due<wire::Activity>> activity_;
  std::optional<std::string> last_activity_;
  std::optional<ActivitySampler> sampler_;
  std::unique_ptr<Subscription> probe_;
  std::unique_ptr<Subscription> candidacy_;
  std::unique_ptr<Subscription> detachment_;
};

absl::Status PrepareWatch(const RequestContext& context) {
  const wire::Watch& watch = context.request.watch();
  PTYD_RETURN_IF_ERROR(ValidateCursor(watch.since(), context.session->ring().end()));
  PTYD_RETURN_IF_ERROR(ValidatePlace(watch.place()));
  if (IsViewer(watch, context.rights) && context.session->viewers() >= kMaxViewers) {
    return MakeError(wire::Error::LIMIT_REACHED,
                     absl::StrCat("this session is at the limit of ", kMaxViewers, " viewers"));
  }
  if (watch.read_only()) context.call->peer().MakeReadOnly(*context.session);
  if (watch.lease_token().empty() || !context.session->status().has_lease())
    return absl::OkStatus();
  if (watch.lease_token() != context.session->status().lease().token() ||
      context.call->caller().uid != context.session->spec().uid()) {
    return MakeError(wire::Error::DENIED, "that is not the token of this session's lease");
  }
  return context.call->peer().HoldLease(watch.lease_token());
}

}  // namespace

void HandleWatch(const RequestContext& context) {
  if (absl::Status ready = PrepareWatch(context); !ready.ok()) return context.call->Finish(ready);
  context.call->Run(std::make_unique<SessionStream>(*context.call, *context.session,
                                                    context.services.screens, context.rights));
}

}  // namespace ptyd
