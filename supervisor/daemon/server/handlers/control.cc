// Requests that start, change or end a session.

#include <functional>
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

// Keeps a call open until its session has got somewhere.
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

void Await(Call& call, Session& session, AwaitSession::Check check) {
  call.Run(std::make_unique<AwaitSession>(call, session, check));
}

// A failure is told only when nothing of the session is left.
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

// Ending the call withdraws what is left of the write.
class QueuedWrite : public Task {
 public:
  explicit QueuedWrite(std::unique_ptr<Subscription> place) : place_(std::move(place)) {}

 private:
  std::unique_ptr<Subscription> place_;
};

// A person waits for a key's echo, and not for this answer.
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

absl::Status PrepareSpawn(const Handling& h) {
  PTYD_RETURN_IF_ERROR(h.services.backend.health());
  if (!h.request.spawn().has_lease()) return absl::OkStatus();
  PTYD_RETURN_IF_ERROR(ValidateLease(h.request.spawn().lease()));
  return h.call->peer().HoldLease(h.request.spawn().lease().token());
}

}  // namespace

void HandleSpawn(const Handling& h) {
  if (h.services.draining) return;
  if (absl::Status ready = PrepareSpawn(h); !ready.ok()) return h.call->Finish(ready);
  h.services.spawner.Spawn({h.call->caller(), h.request.owner(), h.request.spawn()},
                           [call = h.call](const absl::StatusOr<Session*>& session) {
                             if (!session.ok()) return call->Finish(session.status());
                             Await(*call, **session, AnswerOnceLaunched);
                           });
}

void HandleWrite(const Handling& h) {
  const wire::Write& write = h.request.write();
  absl::Status valid = ValidateWrite(write);
  if (valid.ok() && write.has_size() && h.rights.Has(ForeignAction::kManage) &&
      !h.session->exited())
    valid = h.session->Resize(write.size());
  if (!valid.ok()) return h.call->Finish(valid);
  auto place = h.session->input().Push(
      write, [call = h.call](const auto& written) { AnswerWrite(*call, written); });
  h.call->Run(std::make_unique<QueuedWrite>(std::move(place)));
}

void HandleResize(const Handling& h) {
  h.call->Finish(h.session->Resize(h.request.resize().size()));
}

void HandleSignal(const Handling& h) {
  if (absl::Status room = h.call->ClaimOne(h.call->share().manager_calls); !room.ok())
    return h.call->Finish(room);
  h.session->Signal(h.request.signal(), h.call->caller().uid,
                    [call = h.call](const absl::Status& sent) { call->Finish(sent); });
}

void HandleStop(const Handling& h) {
  h.session->Stop(StopperOf(*h.call));
  Await(*h.call, *h.session, AnswerOnceExited);
}

void HandleRemove(const Handling& h) {
  h.session->Remove(StopperOf(*h.call));
  Await(*h.call, *h.session, AnswerOnceRemoved);
}

void HandleUpdate(const Handling& h) {
  if (absl::Status updated = h.session->Update(h.request.update()); !updated.ok())
    return h.call->Finish(updated);
  AnswerWithSession(*h.call, *h.session);
}

void HandleDropLease(const Handling& h) {
  const stored::Status& status = h.session->status();
  if (status.has_lease() && status.lease().token() != h.request.drop_lease().token()) {
    return h.call->Finish(
        MakeError(wire::Error::DENIED, "that is not the token of this session's lease"));
  }
  h.session->DropLease();
  h.call->Finish(absl::OkStatus());
}

}  // namespace ptyd
