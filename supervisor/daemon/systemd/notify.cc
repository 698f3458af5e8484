#include "supervisor/daemon/systemd/notify.h"

#include <systemd/sd-daemon.h>

#include <cstdlib>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"

namespace ptyd {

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

absl::Status SystemdFdStore::Keep(const std::string& name, int fd) {
  // With polling, systemd would drop a master as soon as its slave is closed.
  const std::string state = absl::StrCat("FDSTORE=1\nFDPOLL=0\nFDNAME=", name);
  const int result = sd_pid_notify_with_fds(0, 0, state.c_str(), &fd, 1);
  return result < 0 ? ErrnoError(-result, "cannot reach systemd's fd store") : absl::OkStatus();
}

void SystemdFdStore::Forget(const std::string& name) {
  NotifyManager(absl::StrCat("FDSTOREREMOVE=1\nFDNAME=", name));
}

}  // namespace ptyd
