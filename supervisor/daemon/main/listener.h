#pragma once

#include <memory>
#include <string>

#include "base/status.h"
#include "base/unique_fd.h"
#include "supervisor/daemon/main/options.h"

namespace ptyd {

// The daemon's claim on its socket, for as long as it lives. A second daemon on the same service
// manager would take the first one's units for strays, so it is refused here.
class Listener {
 public:
  // `inherited` is the socket from systemd, if there is one.
  static absl::StatusOr<std::unique_ptr<Listener>> Claim(const DaemonOptions& options,
                                                         UniqueFd inherited);
  // Removes the socket's file, if it made that itself.
  ~Listener();

  UniqueFd TakeSocket() { return std::move(socket_); }

 private:
  UniqueFd lock_;
  UniqueFd socket_;
  std::string own_path_;
};

}  // namespace ptyd
