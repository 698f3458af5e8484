#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <string>
#include <vector>

#include "base/status.h"
#include "proto/sandbox.pb.h"
#include "supervisor/helpers/keeper/network/decisions.h"
#include "supervisor/helpers/loop/event_loop.h"
#include "supervisor/ipc/host_list.h"

namespace ptyd::network {

// Decides which hosts a sandbox may reach. The policy speaks first, and only where it says "ask"
// does a person's answer count. A host that nobody has answered for gets one request, however many
// connections wait for it.
class Gate {
 public:
  struct Ruling {
    HostVerdict::Kind kind = HostVerdict::kDeny;
    Reason reason;
  };
  // A person has answered, or the request has run out. The ruling is not kAsk.
  using Settled = std::function<void(const Destination&, const Ruling&)>;

  Gate(helper::EventLoop& loop, const NetworkRules& rules, Decisions& decisions, Settled settled);

  // Port 0 is a look-up of the name.
  Ruling Judge(const Destination& destination) const;
  // For a destination that is judged kAsk. False if too many requests wait already.
  bool Ask(const Destination& destination);
  // `host` is as in wire::HostAnswer. The error is for the person.
  absl::Status Answer(const std::string& host, bool allow, uid_t uid);

  void Describe(wire::Reach& reach) const;

 private:
  struct Request {
    Destination destination;
    int64_t since_us = 0;
    std::unique_ptr<helper::EventLoop::Timer> timer;
  };
  struct GivenAnswer {
    Destination destination;
    bool allow = false;
    uid_t uid = 0;
  };

  std::vector<Destination> Meant(const Destination& named) const;
  void Settle(const Destination& destination, const Ruling& ruling);

  helper::EventLoop& loop_;
  const HostList list_;
  const std::chrono::milliseconds patience_;
  Decisions& decisions_;
  Settled settled_;
  std::list<Request> requests_;
  std::vector<GivenAnswer> answers_;
};

}  // namespace ptyd::network
