#pragma once

#include <chrono>
#include <cstdint>

namespace ptyd {

// CLOCK_MONOTONIC, which systemd's timestamps and sd-event's timers use too.
using Clock = std::chrono::steady_clock;
using Duration = std::chrono::microseconds;
using TimePoint = std::chrono::time_point<Clock, Duration>;

inline TimePoint MonotonicNow() { return std::chrono::time_point_cast<Duration>(Clock::now()); }

// Microseconds since 1970, for people. Never for deadlines.
inline int64_t UnixMicrosNow() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<Duration>(now).count();
}

}  // namespace ptyd
