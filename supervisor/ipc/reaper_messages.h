#pragma once

#include <cstdint>

// How the daemon and ptyd-reaper talk: one struct per message, on the SOCK_SEQPACKET socket that is
// the reaper's standard output. The reaper takes EOF as an order to stop. The daemon sees EOF once
// no process of the session is left.
namespace ptyd {

inline constexpr char kReaperProgram[] = "ptyd-reaper";

struct ReaperOrder {
  enum Kind : int32_t { kStop, kSignalMain, kSignalAll };

  int32_t kind = kStop;
  int32_t signal = 0;
};

struct ReaperReport {
  enum Kind : int32_t { kCannotStart, kSignalled, kStopping, kEnded };
  // What came first.
  enum Cause : int32_t { kOwnExit, kDeadline, kStop };

  int32_t kind = kCannotStart;
  // An errno, for kCannotStart and kSignalled.
  int32_t error = 0;
  int32_t cause = kOwnExit;
  // The main process's, as in waitid(2).
  int32_t code = 0;
  int32_t status = 0;
  // Keeps the struct free of padding.
  int32_t unused = 0;
  uint64_t cpu_us = 0;
};

}  // namespace ptyd
