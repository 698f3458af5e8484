#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/unique_fd.h"

namespace ptyd {

// A process or one of its threads, as /proc showed it when this was made. One that is gone has no
// name and no state. Every call can block.
class ProcTask {
 public:
  struct Terminal {
    // Non-blocking, and opened with the rights of the foreground job's leader.
    UniqueFd slave;
    pid_t foreground = 0;
  };

  // `id` is a pid or a thread's id.
  explicit ProcTask(pid_t id);

  pid_t id() const { return id_; }
  std::string_view name() const { return Field("\nName:\t"); }
  bool InState(char state) const { return Field("\nState:\t").starts_with(state); }
  pid_t group() const { return static_cast<pid_t>(Number("\nNSpgid:\t")); }
  bool threaded() const { return Number("\nThreads:\t") > 1; }
  bool Ignores(int signal) const { return InSet("\nSigIgn:\t", signal); }
  bool Catches(int signal) const { return InSet("\nSigCgt:\t", signal); }

  // The kernel function that it sleeps in. Empty if that is hidden from us; nullopt if it is awake.
  std::optional<std::string> WaitChannel() const;
  // Whether it has not run since this was made.
  bool StillAsleep() const;

  // Each adds to `ids`, up to `limit` in all.
  void AppendChildren(std::vector<pid_t>& ids, size_t limit) const;
  void AppendThreads(std::vector<pid_t>& ids, size_t limit) const;

  // Its controlling terminal, if that is a PTY which can be opened.
  std::optional<Terminal> OpenTerminal() const;

 private:
  class BorrowedIds;

  std::string PathOf(std::string_view name) const;
  std::string ReadFile(std::string_view name) const;
  std::string_view Field(std::string_view label) const;
  uint64_t Number(std::string_view label, int base = 10) const;
  bool InSet(std::string_view label, int signal) const {
    return (Number(label, 16) >> (signal - 1) & 1U) != 0;
  }
  uint64_t switches() const;

  pid_t id_;
  std::string status_;
};

}  // namespace ptyd
