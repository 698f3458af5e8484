#pragma once

#include <poll.h>

#include <ctime>
#include <memory>
#include <string>
#include <string_view>

#include "base/status.h"

// A reader of our standard output can stall for any time, while the daemon, the keyboard and
// signals still need us. O_NONBLOCK is no remedy: the shell and the rest of the pipeline share that
// flag. So an Outlet makes ordinary writes, and has a timer interrupt one that does not return.
//
// In a poll loop: Add text, call Write on each turn, and poll room() with the other descriptors.
namespace ptyd {

class Outlet {
 public:
  // Only the calling thread may Write. It takes SIGRTMIN for its timer, and does not own `fd`.
  static absl::StatusOr<Outlet> Create(int fd);

  void Add(std::string_view text) { unwritten_ += text; }
  size_t size() const { return unwritten_.size(); }
  bool empty() const { return unwritten_.empty(); }
  void Clear() { unwritten_.clear(); }

  // Writes what the reader takes within a few milliseconds.
  absl::Status Write();
  // Ready when another Write is due, and never while there is nothing to write.
  pollfd room() const { return {.fd = empty() ? -1 : fd_, .events = POLLOUT}; }

 private:
  using Timer = std::unique_ptr<timer_t, void (*)(timer_t*)>;

  Outlet(int fd, Timer timer);

  int fd_;
  Timer timer_;
  std::string unwritten_;
  // The last write was cut short.
  bool full_ = false;
};

}  // namespace ptyd
