#pragma once

#include <poll.h>

#include <span>

namespace ptyd::cli {

// Stays awake for a moment after a key, since its echo usually comes within that time, and waking
// an idle processor would be much of the delay. Meanwhile any other process may have the processor.
//
// Where that does not pay, as over ssh or on a busy machine, it is tried only now and then.
class EchoWait {
 public:
  void OnKey();
  // Call it before poll(2). It returns once one of `fds` is ready, or the moment is over.
  void StayAwakeFor(std::span<pollfd> fds);

 private:
  bool expects_echo_ = false;
  int keys_to_skip_ = 0;
  int misses_ = 0;
};

}  // namespace ptyd::cli
