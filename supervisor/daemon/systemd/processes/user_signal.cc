#include "supervisor/daemon/systemd/processes/user_signal.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <functional>
#include <future>
#include <set>
#include <system_error>

#include "supervisor/daemon/session/signal_result.h"
#include "supervisor/daemon/systemd/processes/cgroups.h"

namespace ptyd {
namespace {

// No account may have this uid, which is the 16-bit form of -1.
constexpr uid_t kNoAccount = 65535;
// Each round finds what was forked during the last one.
constexpr int kMaxSignalRounds = 8;

#ifdef SYS_setresuid32
constexpr long kSetThreadUids = SYS_setresuid32;
#else
constexpr long kSetThreadUids = SYS_setresuid;
#endif

// kill(2) matches the sender's real or effective uid with the target's real or saved uid. So the
// sender's real uid must not stay root's, and must not be the user's either, or the user could
// signal the daemon. The effective uid still lets the user renice the thread, which is why it is
// used only once. The C library's setresuid would change every thread.
absl::Status WithSignalRightsOf(uid_t user, const std::function<absl::Status()>& send) {
  const auto as_user = [&] {
    if (syscall(kSetThreadUids, kNoAccount, user, 0) == 0) return send();
    return ErrnoError(errno, "cannot take the user's rights");
  };
  try {
    return std::async(std::launch::async, as_user).get();
  } catch (const std::system_error& error) {
    return ErrnoError(error.code().value(), "cannot start a thread");
  }
}

struct SignalTally {
  std::set<pid_t> tried;
  size_t sent = 0;
  size_t refused = 0;

  void SendOnce(pid_t pid, int signal) {
    if (!tried.insert(pid).second) return;
    if (kill(pid, signal) == 0) {
      ++sent;
    } else if (errno != ESRCH) {
      ++refused;
    }
  }
};

}  // namespace

absl::Status SignalAs(uid_t user, int signal, pid_t main_pid, const std::string& cgroup) {
  return WithSignalRightsOf(user, [&] {
    SignalTally tally;
    if (main_pid > 0) tally.SendOnce(main_pid, signal);
    for (int round = 0; !cgroup.empty() && round < kMaxSignalRounds; ++round) {
      const size_t tried_before = tally.tried.size();
      for (const pid_t pid : ProcessesIn(cgroup)) tally.SendOnce(pid, signal);
      if (tally.tried.size() == tried_before) break;
    }
    return SignalResult(tally.sent, tally.refused);
  });
}

}  // namespace ptyd
