#pragma once

#include <algorithm>
#include <chrono>
#include <optional>

#include "base/clock.h"

namespace ptyd {

// A rate limit that allows bursts. It starts full, and can go into debt.
class TokenBucket {
 public:
  struct Rate {
    double per_second;
    double burst;
  };

  double Level(TimePoint now, const Rate& rate) {
    const std::chrono::duration<double> elapsed = now - updated_.value_or(now);
    level_ =
        updated_ ? std::min(rate.burst, level_ + elapsed.count() * rate.per_second) : rate.burst;
    updated_ = now;
    return level_;
  }

  void Spend(double amount) { level_ -= amount; }
  // For a bucket of seconds.
  void Spend(Duration time) { Spend(std::chrono::duration<double>(time).count()); }

  // How long until the level is back at zero.
  Duration TimeInDebt(TimePoint now, const Rate& rate) {
    const std::chrono::duration<double> time(-Level(now, rate) / rate.per_second);
    return std::max(Duration::zero(), std::chrono::ceil<Duration>(time));
  }

  bool TryTake(TimePoint now, const Rate& rate) {
    if (Level(now, rate) < 1) return false;
    Spend(1);
    return true;
  }

 private:
  std::optional<TimePoint> updated_;
  double level_ = 0;
};

}  // namespace ptyd
