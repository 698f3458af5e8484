#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "base/socket.h"
#include "base/status.h"
#include "proto/ptyd.pb.h"
#include "supervisor/daemon/loop/loop.h"
#include "supervisor/daemon/loop/share.h"
#include "supervisor/daemon/server/parsed_request.h"

namespace ptyd {

class Peer;
class Session;

// What a call does until it is answered, such as a stream. Ending the call destroys it.
class Task {
 public:
  virtual ~Task() = default;
  // Once it has been started, and after each Call::Wake.
  virtual void Advance() {}
  virtual void OnAck(uint64_t /*cursor*/) {}
};

// One request, from its arrival to its last reply.
//
// A handler ends it in one of three ways: it calls Finish, at once or from a callback; it hands
// Await some work that will; or it hands Run a Task, which sends a stream of replies. The client
// can also end it at any time, by cancelling it or closing the connection. Callbacks share the
// Call, so it can outlive that, and whatever they send then is dropped.
class Call : public std::enable_shared_from_this<Call> {
 public:
  Call(Peer& peer, std::unique_ptr<ParsedRequest> request,
       std::shared_ptr<const Credentials> caller);
  ~Call();

  const wire::Request& request() const { return request_->get(); }
  // For a handler that fills in what the client left to the daemon.
  wire::Request& mutable_request() { return request_->get(); }
  const Credentials& caller() const { return *caller_; }
  Share& share() const { return share_; }

  // Takes one of `allowance`, until the call and the work that it began are both over.
  absl::Status ClaimOne(Allowance& allowance);

  // False once answered, cancelled or cut off. Only an open call has a peer.
  bool open() const { return peer_ != nullptr; }
  Peer& peer() const { return *peer_; }

  void Run(std::unique_ptr<Task> task);
  // Keeps work whose callback answers the call. Ending the call withdraws it.
  void Await(std::unique_ptr<Subscription> work);
  Task* task() const { return task_.get(); }

  // Has the task advanced in one of the caller's turns, once the connection has room. It is cheap,
  // and may be called from anywhere.
  void Wake();
  // For Peer, when that turn has come.
  void AdvanceTask();
  // Whether the task may do more now. If not, it will be advanced again.
  bool MayContinue();

  // A reply that leaves the call open.
  void Send(wire::Reply reply);
  // The same, for a reply whose `field` is already encoded.
  void SendEncoded(int field, std::string_view body);
  // `described` lacks the command line, which is added.
  void SendSession(const wire::Session& described, const Session& session);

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

  // The same for a result with too many parts to encode and free in one turn.
  template <typename Message>
  void FinishOffLoop(absl::StatusOr<Message> result, int field) {
    if (!result.ok()) return Finish(result.status());
    EncodeAndFinish(std::make_shared<const Message>(*std::move(result)), field);
  }

 private:
  void EncodeAndFinish(std::shared_ptr<const google::protobuf::MessageLite> body, int field);

  Peer* peer_;
  Share& share_;
  std::unique_ptr<ParsedRequest> request_;
  std::vector<Allowance::Claim> claims_;
  bool woken_ = false;
  std::shared_ptr<const Credentials> caller_;
  std::unique_ptr<Task> task_;
  std::unique_ptr<Subscription> awaited_;
};

}  // namespace ptyd
