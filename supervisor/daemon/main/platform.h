#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "base/status.h"
#include "supervisor/daemon/loop/loop.h"
#include "supervisor/daemon/session/interfaces/audit.h"
#include "supervisor/daemon/session/interfaces/backend.h"
#include "supervisor/daemon/session/interfaces/gatekeeper.h"
#include "supervisor/daemon/storage/fd_store.h"
#include "supervisor/daemon/systemd/dbus/bus.h"

namespace ptyd {

// All that differs between the three modes.
struct Platform {
  static absl::StatusOr<Platform> Create(Loop& loop, wire::Mode mode, const StoredFds& stored);

  std::unique_ptr<Backend> backend;
  std::unique_ptr<Audit> audit;
  // Null where no other user can connect.
  std::unique_ptr<Authority> authority;
  // The back end's connection to the system's manager. Null in the other modes.
  Bus* system_manager = nullptr;
  std::unique_ptr<FdStore> fd_store;
  // 0: nothing is stored, and sessions end with the daemon.
  size_t fd_store_capacity = 0;
  // Whether the host has room for new units. Any thread may call it.
  std::function<absl::Status()> check_host = absl::OkStatus;
  // Whether a SIGTERM means that the daemon is not coming back.
  std::function<void(std::function<void(bool)> done)> is_stopping_for_good;
};

}  // namespace ptyd
