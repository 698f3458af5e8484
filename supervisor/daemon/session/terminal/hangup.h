#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>

#include "supervisor/daemon/loop/share.h"

namespace ptyd {

// Ends an interactive shell that is being stopped. Shells ignore TERM, but sending HUP to every
// command would kill others in the middle of their clean-up. So HUP goes only to a main process
// that ignores TERM: once its foreground job is done, and in any case after a second.
// The second one also reaches a bash that took the first just before it blocked in a read.
class Hangup {
 public:
  Hangup(Share& share, int master, pid_t main_pid, std::function<void()> send);

 private:
  void Check();
  void OnChecked(bool ignores_term, bool last);

  Share& share_;
  int master_;
  pid_t main_pid_;
  std::function<void()> send_;
  TimePoint patience_ends_;
  std::unique_ptr<Subscription> next_step_;
};

}  // namespace ptyd
