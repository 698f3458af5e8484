#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "base/status.h"
#include "supervisor/daemon/loop/loop.h"
#include "supervisor/daemon/session/interfaces/backend.h"
#include "supervisor/daemon/systemd/dbus/bus.h"

namespace ptyd {

// Runs commands as transient services of the system's manager, or of the user's. It passes each of
// systemd's signals to the Service that it is about.
//
//   units/       one session's service: starting it, following it, and stopping it
//   processes/   what the kernel and logind say about its processes, and signals to them
//   dbus/        the connection, and every call that is made on systemd
//
// It treats every session unit of the manager as its own, so there is one daemon per manager.
class SystemdBackend : public Backend {
 public:
  // Blocks until the manager has answered.
  static absl::StatusOr<std::unique_ptr<SystemdBackend>> Create(Loop& loop, wire::Mode mode);

  // How many descriptors the daemon's own unit can store; 0 if it is not run as a service.
  virtual size_t fd_store_capacity() const = 0;
  // How many descriptors the manager holds for a session's running unit, besides the stored ones.
  virtual size_t fds_per_unit() const = 0;

  virtual Bus& bus() = 0;

  // Whether the daemon's own unit has a job, as during `systemctl stop` and unlike after a stray
  // SIGTERM. False if the manager does not say in time.
  virtual void CheckForStopJob(std::function<void(bool)> done) = 0;
};

}  // namespace ptyd
