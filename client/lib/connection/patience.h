#pragma once

#include <algorithm>
#include <chrono>

#include "ptyd/waiting.h"

namespace ptyd::client {

// A limit on how long to wait for the other side. Time in which this process was stopped, or
// blocked elsewhere, says nothing about the other side, and hardly counts: the waiter looks at
// least once a second, and a longer absence counts as little more than that.
class Patience {
 public:
  using Duration = Deadline::duration;

  static constexpr std::chrono::seconds kLookInterval{1};

  Patience() = default;
  explicit Patience(Deadline deadline) : deadline_(deadline) {}

  // Returns the time that is left.
  Duration Look(Deadline now = Deadline::clock::now()) {
    const Duration absence = now - last_look_ - kLookInterval - kLateness;
    if (absence > Duration::zero()) deadline_ += std::min(absence, kNoDeadline - deadline_);
    last_look_ = now;
    return std::max(deadline_ - now, Duration::zero());
  }

  Deadline next_look() const {
    return deadline_ == kNoDeadline ? kNoDeadline : std::min(deadline_, last_look_ + kLookInterval);
  }

 private:
  static constexpr std::chrono::milliseconds kLateness{100};

  Deadline deadline_;
  Deadline last_look_ = Deadline::clock::now();
};

}  // namespace ptyd::client
