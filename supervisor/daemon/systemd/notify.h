#pragma once

#include <map>
#include <string>

#include "base/status.h"
#include "base/unique_fd.h"
#include "supervisor/daemon/storage/fd_store.h"

// What passes between the daemon and the manager that runs it, besides D-Bus.
namespace ptyd {

struct InheritedFds {
  // From ptyd.socket, if that started the daemon.
  UniqueFd listener;
  std::map<std::string, UniqueFd> stored;
};
InheritedFds TakeInheritedFds();

// Sends a state, such as "READY=1". Does nothing if no manager listens.
void NotifyManager(const std::string& state);

// The fd store of the daemon's own unit.
class SystemdFdStore : public FdStore {
 public:
  absl::Status Keep(const std::string& name, int fd) override;
  void Forget(const std::string& name) override;
};

}  // namespace ptyd
