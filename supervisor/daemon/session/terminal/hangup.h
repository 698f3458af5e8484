#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>

#include "supervisor/daemon/loop/loop.h"

namespace ptyd {

// Ends an interactive shell that is being stopped. Shells ignore TERM, but sending HUP to every
// command would kill others in the middle of their clean-up. So HUP goes only to a main process
// that ignores TERM: once its foreground job is done, or after a second.
class Hangup {
 public:
  Hangup(Loop& loop, int master, pid_t main_pid, std::function<void()> send);

 private:
  void Check();

  Loop& loop_;
  int master_;
  pid_t main_pid_;
  std::function<void()> send_;
  TimePoint patience_ends_;
  std::unique_ptr<Subscription> timer_;
};

}  // namespace ptyd
