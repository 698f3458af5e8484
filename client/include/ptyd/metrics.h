#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "ptyd/session.h"

namespace ptyd {

// Figures for monitoring, from Client::ReadMetrics. Counts of events start at 0 with each daemon.
struct Metrics {
  struct Quota {
    // Such as "sessions" or "buffered_bytes".
    std::string name;
    uint64_t used = 0;
    uint64_t limit = 0;
  };

  struct Profile {
    std::string name;
    // The sessions that are kept now.
    std::map<SessionState, uint64_t> states;
    uint64_t spawns = 0;
    // The sessions that have ended.
    std::map<Outcome::Result, uint64_t> results;
  };

  struct User {
    uid_t uid = 0;
    std::vector<Profile> profiles;
    uint64_t denials = 0;
    // Requests that were refused for the policy's rate, which are not denials.
    uint64_t rate_refusals = 0;
    // The gaps that this user's readers were told of, and the bytes in them.
    uint64_t gaps = 0;
    uint64_t gap_bytes = 0;
    std::vector<Quota> quotas;
  };

  // Of the daemon.
  WallTime started_at;
  std::vector<User> users;
  // Only with `all_users`.
  std::vector<Quota> host_quotas;
  // Steps of the daemon's loop that kept everybody waiting for over 50 ms, and their total length.
  uint64_t loop_stalls = 0;
  std::chrono::microseconds loop_stall_time{0};
};

}  // namespace ptyd
