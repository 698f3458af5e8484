#include "supervisor/helpers/keeper/init.h"

#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <string>
#include <string_view>
#include <utility>

#include "base/clock.h"
#include "base/socket.h"
#include "proto/limits.h"
#include "supervisor/helpers/launch/report.h"
#include "supervisor/ipc/user_namespaces.h"

namespace ptyd {
namespace {

// What init tells the keeper, unless it fails the launch.
enum Readiness : char { kFailedAndReported, kReady, kCannotMountProc };

// A session's main process is not init's child, so no signal tells of its end.
constexpr timespec kEmptyCheckInterval{.tv_sec = 0, .tv_nsec = 5'000'000};

[[noreturn]] void FailForUserNamespace(int error) {
  // Under this restriction the namespace can be made, but gives no capability.
  if (IsOff(kAppArmorSwitch)) FailLaunch(LaunchReport::kCannotConfine, 0, kAppArmorAdvice);
  FailLaunch(LaunchReport::kCannotConfine, error,
             "the sandbox cannot make a user namespace (are they turned off?)");
}

void WriteOwnProcFile(const char* path, std::string_view text) {
  const UniqueFd file(open(path, O_WRONLY | O_CLOEXEC));
  if (!file || write(file.get(), text.data(), text.size()) < 0) FailForUserNamespace(errno);
}

std::string MapToItself(unsigned id) {
  return std::to_string(id) + " " + std::to_string(id) + " 1";
}

void BringUpLoopback() {
  const UniqueFd any(RequireForSandbox(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), "open lo"));
  ifreq request{};
  std::string_view("lo").copy(request.ifr_name, IFNAMSIZ);
  request.ifr_flags = IFF_UP;
  RequireForSandbox(ioctl(any.get(), SIOCSIFFLAGS, &request), "bring up lo");
}

bool IsAlone() { return getpid() != 1 || (kill(-1, 0) < 0 && errno == ESRCH); }

// A SIGTERM that no kill follows was not a stop, but a `ptyctl signal`, and is forgotten.
[[noreturn]] void ReapUntilStopped(const sigset_t& blocked) {
  TimePoint stop_ends;
  while (true) {
    const bool stopping = MonotonicNow() < stop_ends;
    while (waitpid(-1, nullptr, WNOHANG | __WALL) > 0) continue;
    if (stopping && IsAlone()) _exit(EXIT_SUCCESS);
    siginfo_t signal{};
    sigtimedwait(&blocked, &signal, stopping ? &kEmptyCheckInterval : nullptr);
    // A sender outside the pid namespace has no pid in it. No process can forge SI_USER.
    const bool from_outside = getpid() != 1 || (signal.si_code == SI_USER && signal.si_pid == 0);
    if (signal.si_signo == SIGTERM && from_outside) stop_ends = MonotonicNow() + kKeeperStopGrace;
  }
}

class InitStarter {
 public:
  InitStarter(const LaunchRecord& record, const FileView& view)
      : shared_(!record.sandbox_name.empty()), view_(view) {}

  Readiness Start(int namespaces, SandboxInit& init) const {
    absl::StatusOr<SocketPair> lifeline = MakeSocketPair(SOCK_STREAM);
    RequireForSandbox(lifeline.ok() ? 0 : -1, "start");
    int pidfd = -1;
    const long pid =
        syscall(SYS_clone, namespaces | CLONE_PIDFD | SIGCHLD, nullptr, &pidfd, nullptr, nullptr);
    if (pid < 0 && errno != EAGAIN && errno != ENOMEM) FailForUserNamespace(errno);
    if (RequireForSandbox(pid, "start a process") == 0) {
      lifeline->ours.Reset();
      BecomeInit(namespaces, lifeline->theirs.get());
    }
    lifeline->theirs.Reset();
    init = {static_cast<pid_t>(pid), UniqueFd(pidfd), std::move(lifeline->ours), namespaces};
    Readiness readiness = kFailedAndReported;
    if (read(init.lifeline.get(), &readiness, 1) != 1 || readiness != kReady) {
      waitpid(init.pid, nullptr, 0);
    }
    return readiness;
  }

 private:
  [[noreturn]] void BecomeInit(int namespaces, int lifeline) const {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, nullptr);
    prctl(PR_SET_NAME, "ptyd-init");
    if (shared_) RequireForSandbox(prctl(PR_SET_PDEATHSIG, SIGKILL), "follow its keeper");
    const Readiness readiness = Build(namespaces);
    // Only the lifeline stays open. The write fails if the keeper died before PR_SET_PDEATHSIG.
    RequireForSandbox(dup2(lifeline, STDIN_FILENO), "start");
    close_range(STDOUT_FILENO, UINT_MAX, 0);
    if (write(STDIN_FILENO, &readiness, 1) != 1 || readiness != kReady) _exit(EXIT_FAILURE);
    ReapUntilStopped(all);
  }

  Readiness Build(int namespaces) const {
    WriteOwnProcFile("/proc/self/setgroups", "deny");
    WriteOwnProcFile("/proc/self/uid_map", uid_map_);
    WriteOwnProcFile("/proc/self/gid_map", gid_map_);
    UniqueFd own_proc;
    if ((namespaces & CLONE_NEWPID) != 0 && !(own_proc = MakeOwnProc())) return kCannotMountProc;
    if ((namespaces & CLONE_NEWNET) != 0) BringUpLoopback();
    EnterFileView(view_, std::move(own_proc));
    return kReady;
  }

  const bool shared_;
  const FileView& view_;
  // Taken outside: in a new user namespace, a process has no ids until they are mapped.
  const std::string uid_map_ = MapToItself(getuid());
  const std::string gid_map_ = MapToItself(getgid());
};

}  // namespace

// The user namespace is also what closes /proc/PID/root and ptrace on the user's other processes.
// The network namespace is made here because systemd skips PrivateNetwork= where it cannot apply
// it.
SandboxInit StartInit(const LaunchRecord& record, const FileView& view) {
  const bool hosts_network = record.rules.sandbox && record.rules.sandbox->network;
  const int namespaces =
      CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWIPC | (hosts_network ? 0 : CLONE_NEWNET);
  const InitStarter starter(record, view);
  SandboxInit init;
  Readiness readiness = starter.Start(namespaces | (record.may_hand_over ? CLONE_NEWPID : 0), init);
  // A container that masks parts of /proc forbids a new mount of it. The sandbox then shares the
  // container's processes, and the launcher needs Landlock to keep signals in.
  if (readiness == kCannotMountProc) readiness = starter.Start(namespaces, init);
  // If init has reported a cause, that report came first and is the one that counts.
  if (readiness != kReady) FailLaunch(LaunchReport::kCannotConfine, 0, "the sandbox's init failed");
  return init;
}

}  // namespace ptyd
