#pragma once

#include <cstddef>
#include <functional>
#include <set>
#include <string>

#include "base/status.h"
#include "base/unique_fd.h"
#include "supervisor/daemon/storage/fd_store.h"

// What passes between the daemon and the manager that runs it, besides D-Bus.
namespace ptyd {

struct InheritedFds {
  // From ptyd.socket, if that started the daemon.
  UniqueFd listener;
  StoredFds stored;
};
InheritedFds TakeInheritedFds();

// Sends a state, such as "READY=1". Does nothing if no manager listens.
void NotifyManager(const std::string& state);

// The fd store of the daemon's own unit. A full one drops descriptors silently, so this counts.
//
// It also leaves the manager room to duplicate all its descriptors, as it does when it reloads.
// Without that room, daemon-reload fails silently and daemon-reexec is fatal to the manager.
class SystemdFdStore : public FdStore {
 public:
  SystemdFdStore(size_t capacity, size_t fds_per_unit, const StoredFds& stored);

  absl::Status Keep(const std::string& name, int fd) override;
  void Forget(const std::string& name) override;
  size_t MostSessions() const override;
  std::function<void()> Barrier() const override;

 private:
  size_t ManagerFdsFor(const std::string& name) const;
  void Count(const std::string& name);

  size_t capacity_;
  size_t fds_per_unit_;
  std::set<std::string> names_;
  // How many descriptors the manager holds, at most, for the sessions.
  size_t manager_fds_ = 0;
};

}  // namespace ptyd
