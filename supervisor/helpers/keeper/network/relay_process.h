#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <memory>

#include "base/status.h"
#include "base/unique_fd.h"
#include "supervisor/helpers/loop/event_loop.h"
#include "supervisor/ipc/channel.h"
#include "supervisor/ipc/outbox.h"
#include "supervisor/ipc/relay_messages.h"

namespace ptyd::network {

// The keeper's side of its ptyd-relay, which is killed with this object. The relay reads hostile
// bytes, so nothing that it reports is trusted, and nothing waits for it.
class RelayProcess {
 public:
  // Called from the loop, and never from inside Send.
  class Observer {
   public:
    virtual ~Observer() = default;
    virtual void OnReport(const relay::Report& report) = 0;
    // backlog() has fallen.
    virtual void OnRelayCaughtUp() = 0;
    // It has died, or broken the protocol. This may destroy the RelayProcess.
    virtual void OnRelayLost() = 0;
  };

  // Returns once the relay has confined itself.
  static absl::StatusOr<std::unique_ptr<RelayProcess>> Start(helper::EventLoop& loop,
                                                             Observer& observer);

  RelayProcess(helper::EventLoop& loop, Observer& observer, pid_t pid, UniqueFd socket);
  RelayProcess(const RelayProcess&) = delete;
  RelayProcess& operator=(const RelayProcess&) = delete;
  ~RelayProcess();

  void Send(relay::Order order, UniqueFd first = {}, UniqueFd second = {});
  // The orders that it has not taken yet.
  size_t backlog() const { return orders_.size(); }

 private:
  absl::Status AwaitStart();
  bool Flush();
  void OnReady(uint32_t events);

  Observer& observer_;
  pid_t pid_;
  ipc::Channel<relay::Order, relay::Report> channel_;
  ipc::Outbox<relay::Order> orders_;
  std::unique_ptr<helper::EventLoop::FdWatch> watch_;
};

}  // namespace ptyd::network
