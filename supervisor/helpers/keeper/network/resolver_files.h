#pragma once

#include <memory>

#include "base/status.h"
#include "base/unique_fd.h"
#include "supervisor/helpers/loop/event_loop.h"

namespace ptyd::network {

// Mounts a resolv.conf, hosts and nsswitch.conf over the host's, so that every look-up in a sandbox
// reaches its own resolver. With the host's, a name could get its real address, which leads nowhere
// from inside.
//
// The kernel drops such a mount when the host replaces the file beneath it, as NetworkManager does
// on each new network. So this watches /etc, and mounts that file again.
class ResolverFiles {
 public:
  // `init` is a pidfd of the sandbox's init.
  ResolverFiles(helper::EventLoop& loop, int init);

  // Those that are not in place.
  absl::Status Mount() const;

 private:
  void OnChangeInEtc() const;

  int init_;
  UniqueFd changes_;
  std::unique_ptr<helper::EventLoop::FdWatch> watch_;
};

}  // namespace ptyd::network
