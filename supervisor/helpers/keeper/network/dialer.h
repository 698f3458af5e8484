#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "supervisor/helpers/keeper/network/dial.h"
#include "supervisor/helpers/loop/event_loop.h"

namespace ptyd::network {

// Runs dials off the loop, since the C library's resolver can only block. Threads are started as
// needed, and end when idle. One that is still dialling when the Dialer goes is left to finish.
class Dialer {
 public:
  using Dial = std::function<Dialed()>;
  using Done = std::function<void(uint64_t connection, Dialed dialed)>;

  // `done` is called on the loop, once for each Start.
  Dialer(helper::EventLoop& loop, Done done);

  // `dial` must refer to nothing that could go before it has run.
  void Start(uint64_t connection, Dial dial);

 private:
  struct Shared;

  void Deliver();

  std::shared_ptr<Shared> shared_;
  Done done_;
  std::unique_ptr<helper::EventLoop::FdWatch> watch_;
};

}  // namespace ptyd::network
