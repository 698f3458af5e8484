#include "supervisor/server/call.h"

#include "proto/errors.h"
#include "supervisor/server/peer.h"

namespace ptyd {

void Call::Run(std::unique_ptr<Task> task) {
  if (!open()) return;
  task_ = std::move(task);
  task_->Advance();
}

void Call::Send(wire::Reply reply) {
  if (!open()) return;
  reply.set_id(request_.id());
  peer_->connection().Send(reply);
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
  reply.set_id(request_.id());
  peer_->connection().SendUnhurried(reply);
  Abandon();
}

void Call::Abandon() {
  if (!open()) return;
  const std::shared_ptr<Call> until_the_end = shared_from_this();
  std::exchange(peer_, nullptr)->Forget(*this);
  task_.reset();
}

}  // namespace ptyd
