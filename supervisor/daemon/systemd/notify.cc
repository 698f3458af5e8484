#include "supervisor/daemon/systemd/notify.h"

#include <sys/resource.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "proto/errors.h"
#include "supervisor/daemon/session/quotas.h"
#include "supervisor/daemon/storage/stored_names.h"

namespace ptyd {
namespace {

// It is a million or more, except in some containers.
size_t ManagerFdLimit() {
  rlimit limit{};
  return prlimit(getppid(), RLIMIT_NOFILE, nullptr, &limit) == 0 ? limit.rlim_cur : SIZE_MAX;
}

// How many descriptors the manager can hold for sessions, and still reload.
size_t RoomForSessions(size_t fd_limit) {
  constexpr size_t kForItsOwn = 256;
  return std::max(fd_limit / 2, kForItsOwn) - kForItsOwn;
}

}  // namespace

InheritedFds TakeInheritedFds() {
  InheritedFds inherited;
  char** names = nullptr;
  // This makes them close-on-exec too.
  const int count = sd_listen_fds_with_names(/*unset_environment=*/1, &names);
  for (int i = 0; i < count; ++i) {
    UniqueFd fd(SD_LISTEN_FDS_START + i);
    if (std::string_view(names[i]).ends_with(".socket")) {
      inherited.listener = std::move(fd);
    } else {
      inherited.stored[names[i]] = std::move(fd);
    }
    std::free(names[i]);
  }
  std::free(static_cast<void*>(names));
  return inherited;
}

void NotifyManager(const std::string& state) { sd_notify(0, state.c_str()); }

SystemdFdStore::SystemdFdStore(size_t capacity, size_t fds_per_unit, const StoredFds& stored)
    : capacity_(std::min(capacity, kMaxStoredFds)), fds_per_unit_(fds_per_unit) {
  for (const auto& [name, fd] : stored) Count(name);
}

// Each session has one file, so its unit's descriptors are counted with that.
size_t SystemdFdStore::ManagerFdsFor(const std::string& name) const {
  return ParseFileName(name) ? 1 + fds_per_unit_ : 1;
}

void SystemdFdStore::Count(const std::string& name) {
  if (names_.insert(name).second) manager_fds_ += ManagerFdsFor(name);
}

absl::Status SystemdFdStore::Keep(const std::string& name, int fd) {
  if (names_.size() >= capacity_) {
    return MakeError(wire::Error::LIMIT_REACHED,
                     absl::StrCat("systemd's fd store is at its limit of ", capacity_,
                                  " descriptors; a session with pipes takes four"));
  }
  if (const size_t limit = ManagerFdLimit();
      manager_fds_ + ManagerFdsFor(name) > RoomForSessions(limit)) {
    return MakeError(wire::Error::LIMIT_REACHED,
                     absl::StrCat("with one more session systemd could not reload, since its "
                                  "RLIMIT_NOFILE is only ",
                                  limit, "; raise that, or remove sessions"));
  }
  // With polling, systemd would drop a master as soon as its slave is closed.
  const std::string state = absl::StrCat("FDSTORE=1\nFDPOLL=0\nFDNAME=", name);
  const int result = sd_pid_notify_with_fds(0, 0, state.c_str(), &fd, 1);
  if (result < 0) return ErrnoError(-result, "cannot reach systemd's fd store");
  Count(name);
  return absl::OkStatus();
}

void SystemdFdStore::Forget(const std::string& name) {
  if (names_.erase(name) == 0) return;
  manager_fds_ -= ManagerFdsFor(name);
  NotifyManager(absl::StrCat("FDSTOREREMOVE=1\nFDNAME=", name));
}

size_t SystemdFdStore::MostSessions() const {
  return RoomForSessions(ManagerFdLimit()) / (2 + fds_per_unit_);
}

std::function<void()> SystemdFdStore::Barrier() const {
  return [] { sd_notify_barrier(0, UINT64_MAX); };
}

}  // namespace ptyd
