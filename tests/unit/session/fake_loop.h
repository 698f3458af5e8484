#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <utility>

#include "supervisor/daemon/loop/loop.h"

namespace ptyd::test {

// Watches real descriptors, on a clock that moves only when told to. It outlives what it returns.
class FakeLoop : public Loop {
 public:
  TimePoint Now() const override { return now_; }
  std::unique_ptr<Subscription> After(Duration delay, std::function<void()> callback) override;
  absl::StatusOr<std::unique_ptr<FdWatch>> Watch(int fd, uint32_t events,
                                                 std::function<void(uint32_t)> callback) override;

  // Calls back until nothing more is ready or due, with `time` passing meanwhile.
  void Run(Duration time = {});

  // Called before each look at the descriptors.
  std::function<void()> before_looking = [] {};

  // For a callback that is to take time.
  void Spend(Duration time) { now_ += time; }

 private:
  class Timer;
  class Watcher;
  // When it is due, and its serial number.
  using TimerKey = std::pair<TimePoint, uint64_t>;

  bool RunReadyWatch();
  bool RunTimerDueBy(TimePoint limit);

  TimePoint now_{std::chrono::hours(1)};
  uint64_t serial_ = 0;
  std::map<TimerKey, std::function<void()>> timers_;
  std::map<uint64_t, Watcher*> watchers_;
};

}  // namespace ptyd::test
