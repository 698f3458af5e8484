#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "base/status.h"
#include "base/unique_fd.h"
#include "supervisor/daemon/loop/loop.h"
#include "supervisor/ipc/channel.h"
#include "supervisor/ipc/launch_messages.h"

namespace ptyd {

// The daemon's side of one launch, as supervisor/ipc/launch_messages.h describes it. A back end can
// only tell that ptyd-launch started. This finds out whether the command did, and if not, why.
//
// Prepare queues the order, and the back end starts a launcher on TakeLauncherSocket(). `done` is
// then called once, at the first of these:
//
//   the launcher reports kExecuting, and its socket closes     the command's pid
//   it reports a failure                                       that failure
//   the deadline passes                                        TIMED_OUT
//   Conclude is called                                         the back end's cause
class Launch {
 public:
  // Given the command's pid, as the kernel states it. It may destroy the Launch.
  using Done = std::function<void(absl::StatusOr<pid_t>)>;

  // `record` is the kRecordFd. `sandbox` is the kSandboxFd, or -1. `streams` is the terminal's
  // slave, or else the pipes for standard input, output and error.
  static absl::StatusOr<std::unique_ptr<Launch>> Prepare(Loop& loop, const LaunchOrder& order,
                                                         int record,
                                                         std::span<const UniqueFd> streams,
                                                         int sandbox, Done done);

  // To become the launcher's standard input.
  UniqueFd TakeLauncherSocket() { return std::move(launcher_socket_); }

  // The unit is over: decides from what has been reported, and otherwise fails with `cause`.
  void Conclude(const absl::Status& cause);

 private:
  Launch(UniqueFd reports, Done done)
      : done_(std::move(done)), reports_(std::move(reports), ipc::Blocking::kNo) {}

  // Unset while the launcher has more to say.
  std::optional<absl::StatusOr<pid_t>> ReadReports();
  void Finish(absl::StatusOr<pid_t> result);

  Done done_;
  UniqueFd launcher_socket_;
  ipc::Channel<ToLauncher, FromLauncher> reports_;
  std::unique_ptr<FdWatch> watch_;
  std::unique_ptr<Subscription> deadline_;
  // The launcher, once it has reported kExecuting.
  std::optional<pid_t> executing_;
};

}  // namespace ptyd
