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

// For the manager's own descriptors, and its copies of them.
constexpr size_t kSpareManagerFds = 512;

// A session's file counts twice, since the manager also holds that session's launcher socket.
size_t ManagerFdsFor(const std::string& name) { return ParseFileName(name) ? 2 : 1; }

// The manager duplicates all its descriptors when it reloads. Without room for that, daemon-reload
// fails silently and daemon-reexec is fatal to it. Its limit can be that low in a container.
absl::Status CheckManagerCanReload(size_t manager_fds) {
  rlimit limit{};
  if (prlimit(getppid(), RLIMIT_NOFILE, nullptr, &limit) < 0 ||
      (2 * manager_fds) + kSpareManagerFds <= limit.rlim_cur) {
    return absl::OkStatus();
  }
  return MakeError(wire::Error::LIMIT_REACHED,
                   absl::StrCat("with one more session systemd could not reload, since its "
                                "RLIMIT_NOFILE is only ",
                                limit.rlim_cur, "; raise that, or remove sessions"));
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

SystemdFdStore::SystemdFdStore(size_t capacity, const StoredFds& stored)
    : capacity_(std::min(capacity, kMaxStoredFds)) {
  for (const auto& [name, fd] : stored) Count(name);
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
  PTYD_RETURN_IF_ERROR(CheckManagerCanReload(manager_fds_ + ManagerFdsFor(name)));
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

std::function<void()> SystemdFdStore::Barrier() const {
  return [] { sd_notify_barrier(0, UINT64_MAX); };
}

}  // namespace ptyd
