#pragma once

#include <functional>
#include <memory>

#include "supervisor/daemon/loop/loop.h"

namespace ptyd {

// Says when to look at what a session is doing, since the kernel announces no such change: soon
// after input or output, when one is likely, and less often the longer it has been quiet.
class ActivitySampler {
 public:
  struct Pace {
    Duration shortest;
    Duration longest;
  };

  // `sample` must not destroy the sampler.
  ActivitySampler(Loop& loop, Pace pace, std::function<void()> sample)
      : loop_(loop), pace_(pace), sample_(std::move(sample)) {
    Schedule(Duration::zero());
  }

  void ExpectChange() {
    if (interval_ > pace_.shortest) Schedule(pace_.shortest);
  }

 private:
  void Schedule(Duration interval) {
    interval_ = interval;
    timer_ = loop_.After(interval, [this] { Sample(); });
  }

  void Sample() {
    Schedule(std::clamp(2 * interval_, pace_.shortest, pace_.longest));
    sample_();
  }

  Loop& loop_;
  Pace pace_;
  std::function<void()> sample_;
  Duration interval_{};
  std::unique_ptr<Subscription> timer_;
};

}  // namespace ptyd
