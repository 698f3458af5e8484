#pragma once

#include <sys/resource.h>

#include <array>
#include <chrono>
#include <climits>
#include <cstdint>
#include <string>
#include <tuple>
#include <variant>

#include "proto/limits.h"
#include "supervisor/ipc/channel.h"

// What a daemon in direct mode and a session's ptyd-reaper say to each other, on the socket that is
// the reaper's standard output.
//
// The reaper is sent Start, and answers CannotStart, or later Stopping and Ended. Each Signal is
// answered by a Signalled, in order. If the daemon's end closes, the reaper takes that as Stop. The
// reaper's end closes once no process of the session is left.
namespace ptyd::reaper {

// The launcher is given the reaper's standard input.
struct Start {
  // 0 for none.
  uint64_t timeout_ms = 0;
  bool no_new_privileges = false;
  // The command's soft limit on descriptors.
  rlim_t fd_limit = 0;
  std::string launcher;
  // Between TERM and KILL.
  uint64_t stop_grace_ms = std::chrono::milliseconds(kStopGrace).count();

  static auto Fields(auto& m) {
    return std::tie(m.timeout_ms, m.no_new_privileges, m.fd_limit, m.launcher, m.stop_grace_ms);
  }
};

struct Stop {};

struct Signal {
  int number = 0;
  // Otherwise only the main process.
  bool all_processes = false;

  static auto Fields(auto& m) { return std::tie(m.number, m.all_processes); }
};

using Order = std::variant<Start, Stop, Signal>;
using OrderBuffer = std::array<char, ipc::kMaxHeadBytes + PATH_MAX>;

struct CannotStart {
  // An errno.
  int error = 0;

  static auto Fields(auto& m) { return std::tie(m.error); }
};

// How many processes got the signal, and how many the reaper had no right to signal.
struct Signalled {
  uint32_t sent = 0;
  uint32_t refused = 0;

  static auto Fields(auto& m) { return std::tie(m.sent, m.refused); }
};

// The processes have been sent TERM.
struct Stopping {};

struct Ended {
  enum Cause : int32_t { kOwnExit, kDeadline, kStop };

  // Whichever came first.
  Cause cause = kOwnExit;
  // The main process's si_code and si_status, as in waitid(2).
  int code = 0;
  int status = 0;
  uint64_t cpu_us = 0;

  static auto Fields(auto& m) { return std::tie(m.cause, m.code, m.status, m.cpu_us); }
};

using Report = std::variant<CannotStart, Signalled, Stopping, Ended>;
using ReportBuffer = std::array<char, ipc::kMaxHeadBytes>;

}  // namespace ptyd::reaper
