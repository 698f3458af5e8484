#pragma once

#include <memory>

#include "supervisor/daemon/server/call.h"
#include "supervisor/daemon/session/session.h"

namespace ptyd {

// A task that follows one session.
//
// A session can have thousands of these, of several users. So when it changes, each only takes a
// note and wakes its call, and does the rest in Advance, in its own caller's time.
class SessionTask : public Task, protected SessionObserver {
 protected:
  SessionTask(Call& call, Session& session)
      : call_(call), session_(session.shared_from_this()), subscription_(session.Observe(*this)) {}

  Call& call() const { return call_; }
  Session& session() const { return *session_; }

  // Once this is true, Advance must end the call, which is what frees the session.
  bool removed() const { return last_advance_ != nullptr; }

  void OnChange(Session& /*session*/) override { call_.Wake(); }

 private:
  // Not by Wake, which would wait for a client that does not read.
  void OnRemoved(Session& /*session*/) override {
    last_advance_ = call_.share().After(Duration::zero(), [this] { Advance(); });
  }

  Call& call_;
  std::shared_ptr<Session> session_;
  std::unique_ptr<Subscription> subscription_;
  std::unique_ptr<Subscription> last_advance_;
};

}  // namespace ptyd
