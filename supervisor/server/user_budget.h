#pragma once

#include <cstddef>

#include "base/clock.h"
#include "proto/limits.h"
#include "supervisor/core/token_bucket.h"

namespace ptyd {

// What all of one uid's connections use of the daemon, so that no user can starve another.
struct UserBudget {
  // Unfinished frames, open requests, held leases and unread replies.
  static constexpr size_t kMaxBufferedBytes = 128 * kMiB;
  static constexpr size_t kMaxOpenCalls = 8192;
  // Seconds of the loop's time, while another user is connected.
  static constexpr TokenBucket::Rate kLoopShare{.per_second = 0.5, .burst = 0.02};

  size_t connections = 0;
  size_t open_calls = 0;
  size_t buffered_bytes = 0;
  bool has_competitors = false;
  TokenBucket loop_time;

  // How long this user's next request has to wait.
  Duration Backoff(TimePoint now) {
    const std::chrono::duration<double> wait(-loop_time.Level(now, kLoopShare) /
                                             kLoopShare.per_second);
    return std::max(Duration::zero(), std::chrono::ceil<Duration>(wait));
  }

  void Spend(Duration time) {
    if (has_competitors) loop_time.Spend(std::chrono::duration<double>(time).count());
  }
};

}  // namespace ptyd
