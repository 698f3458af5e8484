#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "base/status.h"
#include "base/unique_fd.h"
#include "supervisor/daemon/loop/loop.h"
#include "supervisor/daemon/session/terminal/pty.h"

namespace ptyd {

// The daemon's side of supervisor/ipc/launch_handshake.h: learns whether one exec worked.
class Launch {
 public:
  // Given the command's pid, as the kernel states it. It may destroy the Launch.
  using Done = std::function<void(absl::StatusOr<pid_t>)>;

  static absl::StatusOr<std::unique_ptr<Launch>> Prepare(Loop& loop, std::string_view record,
                                                         const Pty& pty, Done done);

  // To become the launcher's standard input.
  UniqueFd TakeLauncherSocket() { return std::move(launcher_socket_); }

  // The unit is over: decides from what has been reported, and otherwise fails with `cause`.
  void Conclude(const absl::Status& cause);

 private:
  explicit Launch(Done done) : done_(std::move(done)) {}

  // Unset while the launcher has more to say.
  std::optional<absl::StatusOr<pid_t>> ReadReports();
  void Finish(absl::StatusOr<pid_t> result);

  Done done_;
  UniqueFd launcher_socket_;
  UniqueFd reports_;
  std::unique_ptr<FdWatch> watch_;
  std::unique_ptr<Subscription> deadline_;
  std::optional<pid_t> executing_;
};

}  // namespace ptyd
