#pragma once

#include <cstdint>
#include <string>

#include "base/clock.h"
#include "proto/ptyd.pb.h"

namespace ptyd {

// What systemd keeps about a finished service. Times are microseconds on CLOCK_MONOTONIC.
struct ServiceEnd {
  std::string result;
  int32_t exec_main_code = 0;
  int32_t exec_main_status = 0;
  uint64_t exec_main_exit_us = 0;
  uint64_t active_enter_us = 0;
  uint64_t active_exit_us = 0;
  // Not systemd's: when the daemon asked for a stop that systemd then failed to begin.
  uint64_t failed_stop_us = UINT64_MAX;
};

// systemd's own Result calls a death by TERM a success, and a clean exit that leaves a stubborn
// child a timeout. This tells what happened to the command. It needs no memory of events, so it
// also works for a service that ended while the daemon was down. `deadline` is zero for none.
wire::Outcome DecideOutcome(const ServiceEnd& end, Duration deadline);

}  // namespace ptyd
