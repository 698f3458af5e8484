// Requests that start, change or end a session.

#include <algorithm>
#include <functional>
#include <string>
#include <utility>

#include "proto/errors.h"
#include "supervisor/daemon/server/handlers/handlers.h"
#include "supervisor/daemon/server/handlers/session_task.h"
#include "supervisor/daemon/server/peer.h"
#include "supervisor/daemon/server/requests.h"
#include "supervisor/daemon/session/describe.h"
#include "supervisor/daemon/session/validate.h"

namespace ptyd {
namespace {

void AnswerWithSession(Call& call, const Session& session) {
  call.SendSession(Describe(session, Detail::kWithoutArgv), session);
  call.Abandon();
}

// Keeps a call open until its session has started, exited or been removed.
class AwaitSession : public SessionTask {
 public:
  // Called at once and after each change, and may end the call. Once `removed`, it must.
  using Check = void (*)(Call& call, const Session& session, bool removed);

  AwaitSession(Call& call, Session& session, Check check)
      : SessionTask(call, session), check_(check) {}

  void Advance() override {
    if (removed() || call().MayContinue()) check_(call(), session(), removed());
  }

 private:
  Check check_;
};

void FollowSession(Call& call, Session& session, AwaitSession::Check check) {
  call.Run(std::make_unique<AwaitSession>(call, session, check));
}

// A failed launch is reported only once its unit is gone, so the client finds nothing left over.
void AnswerOnceLaunched(Call& call, const Session& session, bool removed) {
  if (removed && session.missed_its_start()) {
    // This is the repeat of a spawn that a restart cut off. Nothing ran, so it starts afresh.
    call.Run(std::make_unique<Task>());
    Dispatch(call.shared_from_this());
  } else if (!session.launch_failure().ok()) {
    if (removed) call.Finish(session.launch_failure());
  } else if (session.status().state() != wire::STATE_STARTING) {
    AnswerWithSession(call, session);
  }
}

void AnswerOnceExited(Call& call, const Session& session, bool /*removed*/) {
  if (session.exited()) AnswerWithSession(call, session);
}

void AnswerOnceRemoved(Call& call, const Session& session, bool removed) {
  if (removed || (session.exited() && call.request().remove().background()))
    call.Finish(absl::OkStatus());
}

wire::Stopper StopperOf(const Call& call) {
  wire::Stopper stopper;
  stopper.set_kind(wire::Stopper::USER);
  stopper.set_uid(call.caller().uid);
  return stopper;
}

// The answer to a key can travel with its echo, which is what the person is waiting for.
void AnswerWrite(Call& call, const absl::StatusOr<wire::Written>& written) {
  if (!written.ok()) return call.Finish(written.status());
  constexpr size_t kMaxKeyBytes = 16;
  const wire::Write& write = call.request().write();
  wire::Reply reply;
  *reply.mutable_written() = *written;
  if (write.stream() != 0 && write.data().size() <= kMaxKeyBytes) {
    return call.FinishUnhurried(std::move(reply));
  }
  call.Finish(std::move(reply));
}

bool IsOvertaken(const wire::Write& write, Session& session) {
  return write.has_if_inputs() && !write.retry() &&
         (write.if_inputs() != session.input().count() || !session.input().empty());
}

absl::Status PrepareSpawn(const RequestContext& context) {
  PTYD_RETURN_IF_ERROR(context.services.backend.health());
  PTYD_RETURN_IF_ERROR(
      context.services.sandboxes.Bind(context.call->caller(), context.request.owner(),
                                      *context.call->mutable_request().mutable_spawn()));
  if (!context.request.spawn().has_lease()) return absl::OkStatus();
  PTYD_RETURN_IF_ERROR(ValidateLease(context.request.spawn().lease()));
  return context.call->peer().HoldLease(context.request.spawn().lease().token());
}

// The request comes from inside a sandbox, and its session was started from outside.
bool ReachesOutside(const RequestContext& context) {
  return !context.scope.sandbox_id.empty() && !context.session->spec().from_inside();
}

absl::Status CheckNewName(const RequestContext& context) {
  const std::string& name = context.request.update().name();
  if (name.empty()) return absl::OkStatus();
  // It could take over a name that its user types outside.
  if (ReachesOutside(context)) return NotFromInside();
  PTYD_RETURN_IF_ERROR(ValidateName(name));
  const stored::Spec& spec = context.session->spec();
  const Scope asker{spec.uid(), spec.owner(), Scope::kCommands, context.scope.sandbox_id};
  return context.services.registry.CheckNameIsFree(asker, name, context.session);
}

bool CameTooLate(const Call& call) {
  const uint64_t not_after = call.request().write().not_after_ms();
  return not_after != 0 && ClockMillis(call) > not_after;
}

void RefuseLateWrite(Call& call) {
  wire::Reply reply;
  *reply.mutable_error() = ToWire(MakeError(wire::Error::TIMED_OUT, "it arrived too late"));
  reply.set_clock_ms(ClockMillis(call));
  call.Finish(std::move(reply));
}

}  // namespace

void HandleSpawn(const RequestContext& context) {
  if (context.services.draining) return;
  if (absl::Status ready = PrepareSpawn(context); !ready.ok()) return context.call->Finish(ready);
  context.services.spawner.Spawn(
      {context.call->caller(), context.request.owner(), context.request.spawn()},
      [call = context.call](const absl::StatusOr<Session*>& session) {
        if (!session.ok()) return call->Finish(session.status());
        FollowSession(*call, **session, AnswerOnceLaunched);
      });
}

void HandleWrite(const RequestContext& context) {
  if (CameTooLate(*context.call)) return RefuseLateWrite(*context.call);
  const wire::Write& write = context.request.write();
  absl::Status valid = ValidateWrite(write);
  if (valid.ok() && write.has_size() && context.rights.Has(ForeignAction::kManage) &&
      !context.session->exited() && !context.session->spec().pipes())
    valid = context.session->Resize(write.size());
  if (!valid.ok()) return context.call->Finish(valid);
  Session& session = *context.session;
  if (IsOvertaken(write, session)) {
    wire::Written nothing;
    nothing.set_overtaken(true);
    return AnswerWrite(*context.call, nothing);
  }
  if (write.has_command())
    session.shell_commands().Begin(write.command(), context.call->caller().uid);
  context.call->Await(
      session.input().Push(write, [call = context.call, &session](const auto& written) {
        if (written.ok())
          session.shell_commands().NoteTyped(call->request().write().command(), written->inputs());
        call->share().RunInTurn([call, written] { AnswerWrite(*call, written); });
      }));
}

void HandleEndCommand(const RequestContext& context) {
  context.session->shell_commands().End(context.request.end_command());
  context.call->Finish(absl::OkStatus());
}

void HandleResize(const RequestContext& context) {
  context.call->Finish(context.session->Resize(context.request.resize().size()));
}

void HandleSignal(const RequestContext& context) {
  if (absl::Status room = context.call->ClaimOne(context.call->share().manager_calls); !room.ok())
    return context.call->Finish(room);
  context.session->Signal(context.request.signal(), context.call->caller().uid,
                          [call = context.call](const absl::Status& sent) { call->Finish(sent); });
}

void HandleStop(const RequestContext& context) {
  context.session->Stop(StopperOf(*context.call));
  FollowSession(*context.call, *context.session, AnswerOnceExited);
}

void HandleRemove(const RequestContext& context) {
  // Whoever started it from outside has yet to read its result.
  if (ReachesOutside(context)) return context.call->Finish(NotFromInside());
  context.session->Remove(StopperOf(*context.call));
  FollowSession(*context.call, *context.session, AnswerOnceRemoved);
}

void HandleUpdate(const RequestContext& context) {
  absl::Status updated = CheckNewName(context);
  if (updated.ok()) updated = context.session->Update(context.request.update());
  if (!updated.ok()) return context.call->Finish(updated);
  AnswerWithSession(*context.call, *context.session);
}

void HandleDetach(const RequestContext& context) {
  // What is confined may not send away the person who watches it.
  const bool reaches_viewer_outside =
      !context.scope.sandbox_id.empty() &&
      !std::ranges::all_of(context.session->attached(), &SessionViewer::from_inside);
  if (ReachesOutside(context) || reaches_viewer_outside)
    return context.call->Finish(NotFromInside());
  context.session->DetachViewers(context.call->caller().uid);
  AnswerWithSession(*context.call, *context.session);
}

void HandleDropLease(const RequestContext& context) {
  const stored::Status& status = context.session->status();
  if (status.has_lease() && status.lease().token() != context.request.drop_lease().token()) {
    return context.call->Finish(
        MakeError(wire::Error::DENIED, "that is not the token of this session's lease"));
  }
  context.session->DropLease();
  context.call->Finish(absl::OkStatus());
}

}  // namespace ptyd
