#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>

#include "base/clock.h"
#include "base/status.h"

namespace ptyd {

// Calls back while it lives. It may be destroyed from inside its own callback.
class Subscription {
 public:
  virtual ~Subscription() = default;
};

class FdWatch : public Subscription {
 public:
  // EPOLLIN, EPOLLOUT or EPOLLPRI. With 0 nothing is reported, not even a hang-up.
  virtual void SetEvents(uint32_t events) = 0;
};

// How well the daemon's one thread has kept up.
struct LoopFigures {
  // A step of the loop that takes longer is a stall.
  static constexpr std::chrono::milliseconds kLongestStep{50};

  int64_t started_at_us = 0;
  uint64_t stalls = 0;
  Duration stall_time{};
};

// The daemon's one thread, as timers and descriptors to wait for. No callback may block it: that is
// what a Worker is for. Work for a user goes through that user's Share, which is a Loop too.
class Loop {
 public:
  virtual ~Loop() = default;

  virtual TimePoint Now() const = 0;

  // Calls `callback` once, after `delay`, and never from inside this call.
  [[nodiscard]] virtual std::unique_ptr<Subscription> After(Duration delay,
                                                            std::function<void()> callback) = 0;

  // Level-triggered. `fd` must stay open while the watch lives.
  virtual absl::StatusOr<std::unique_ptr<FdWatch>> Watch(
      int fd, uint32_t events, std::function<void(uint32_t events)> callback) = 0;
};

}  // namespace ptyd
