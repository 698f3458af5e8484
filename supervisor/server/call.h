#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include "base/socket.h"
#include "base/status.h"
#include "proto/ptyd.pb.h"
#include "supervisor/core/loop.h"

namespace ptyd {

class Peer;

// What a call does until it is answered, such as a stream. Ending the call destroys it.
class Task {
 public:
  virtual ~Task() = default;
  // Once it has been started, and whenever the connection has room again.
  virtual void Advance() {}
  virtual void OnAck(uint64_t /*cursor*/) {}
};

// One request, from its arrival to its last reply. Callbacks share it, so it can outlive its
// connection; whatever is sent then is dropped.
class Call : public std::enable_shared_from_this<Call> {
 public:
  Call(Peer& peer, wire::Request request, std::shared_ptr<const Credentials> caller)
      : peer_(&peer), request_(std::move(request)), caller_(std::move(caller)) {}

  const wire::Request& request() const { return request_; }
  const Credentials& caller() const { return *caller_; }

  // False once answered, cancelled or cut off. Only an open call has a peer.
  bool open() const { return peer_ != nullptr; }
  Peer& peer() const { return *peer_; }

  void Run(std::unique_ptr<Task> task);
  Task* task() const { return task_.get(); }

  // A reply that leaves the call open.
  void Send(wire::Reply reply);

  // Each of these ends the call. A task must touch none of its members after calling one.
  void Finish(wire::Reply reply);
  // `done`, or the error.
  void Finish(const absl::Status& status);
  void FinishUnhurried(wire::Reply reply);
  void Abandon();

  // Finish(result, &wire::Reply::mutable_session) answers with the session, or the error.
  template <typename Message>
  void Finish(absl::StatusOr<Message> result, Message* (wire::Reply::*field)()) {
    if (!result.ok()) return Finish(result.status());
    wire::Reply reply;
    *(reply.*field)() = *std::move(result);
    Finish(std::move(reply));
  }

 private:
  Peer* peer_;
  wire::Request request_;
  std::shared_ptr<const Credentials> caller_;
  std::unique_ptr<Task> task_;
};

}  // namespace ptyd
