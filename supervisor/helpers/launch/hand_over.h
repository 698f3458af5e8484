#pragma once

#include <sys/types.h>

#include "base/unique_fd.h"
#include "supervisor/ipc/channel.h"

namespace ptyd {

// Makes a new process the session's main one, so that its result is still seen at first hand.
//
// The child is made with CLONE_PARENT, so it is the service manager's own child. The manager is
// then told of it as sd_notify(3) describes. In direct mode the manager is ptyd-reaper, which takes
// the same messages on the socket that was the launcher's standard output.
class HandOver {
 public:
  // Make it before entering the sandbox, which hides systemd's socket.
  explicit HandOver(UniqueFd first_output);

  // Returns only in the child, once the manager has heard of it. `shared_init` is the init that
  // will inherit the session's orphans, if that belongs to another session. Otherwise it is 0.
  void ContinueInChild(pid_t shared_init) const;

 private:
  [[noreturn]] void Announce(pid_t child, pid_t shared_init, int go) const;

  ipc::PacketSocket manager_;
};

}  // namespace ptyd
