#include "supervisor/daemon/server/call.h"

#include "base/status.h"
#include "proto/errors.h"
#include "supervisor/daemon/server/peer.h"
#include "supervisor/daemon/session/session.h"

namespace ptyd {

Call::Call(Peer& peer, std::unique_ptr<ParsedRequest> request,
           std::shared_ptr<const Credentials> caller)
    : peer_(&peer),
      share_(peer.share()),
      request_(std::move(request)),
      caller_(std::move(caller)) {}

Call::~Call() { FreeRequest(std::move(request_), share_); }

absl::Status Call::ClaimOne(Allowance& allowance) {
  // A sandbox must leave its user enough to look at it and remove it.
  const size_t reserve = caller_->sandbox_id.empty() ? 0 : allowance.limit() / 2;
  if (absl::Status room = allowance.CheckRoom(1 + reserve); !room.ok()) {
    if (reserve == 0) return room;
    return MakeError(wire::Error::LIMIT_REACHED,
                     absl::StrCat(room.message(), ", of which sandboxes may use half"));
  }
  claims_.emplace_back(allowance, 1);
  return absl::OkStatus();
}

void Call::Run(std::unique_ptr<Task> task) {
  if (!open()) return;
  task_ = std::move(task);
  task_->Advance();
}

void Call::Await(std::unique_ptr<Subscription> work) {
  if (open()) awaited_ = std::move(work);
}

void Call::Wake() {
  if (open() && !std::exchange(woken_, true)) peer_->AdvanceInTurn(*this);
}

void Call::AdvanceTask() {
  woken_ = false;
  if (task_) task_->Advance();
}

bool Call::MayContinue() {
  if (peer_->connection().HasRoom() && !share_.TurnIsOver()) return true;
  Wake();
  return false;
}

void Call::Send(wire::Reply reply) {
  if (!open()) return;
  const Share::Meter meter(share_);
  reply.set_id(request().id());
  peer_->connection().Send(reply);
}

void Call::SendEncoded(int field, std::string_view body) {
  if (open()) peer_->connection().SendEncoded(request().id(), field, body);
}

void Call::SendSession(const wire::Session& described, const Session& session) {
  if (!open()) return;
  peer_->connection().SendEncoded(request().id(), wire::Reply::kSessionFieldNumber,
                                  described.SerializeAsString(), session.encoded_argv());
}

void Call::EncodeAndFinish(std::shared_ptr<const google::protobuf::MessageLite> body, int field) {
  // Even if the call has ended: `body` takes as long to free as to encode.
  share_.long_work.Run([self = shared_from_this(), body = std::move(body), field] {
    return [self, field, encoded = body->SerializeAsString()] {
      self->SendEncoded(field, encoded);
      self->Abandon();
    };
  });
}

void Call::Finish(wire::Reply reply) {
  Send(std::move(reply));
  Abandon();
}

void Call::Finish(const absl::Status& status) {
  wire::Reply reply;
  if (status.ok()) {
    reply.mutable_done();
  } else {
    *reply.mutable_error() = ToWire(status);
  }
  Finish(std::move(reply));
}

void Call::FinishUnhurried(wire::Reply reply) {
  if (!open()) return;
  reply.set_id(request().id());
  peer_->connection().SendUnhurried(reply);
  Abandon();
}

void Call::Abandon() {
  if (!open()) return;
  const std::shared_ptr<Call> until_the_end = shared_from_this();
  std::exchange(peer_, nullptr)->Forget(*this);
  awaited_.reset();
  task_.reset();
}

}  // namespace ptyd
