// ptyd-reaper LAUNCHER TIMEOUT_MS NO_NEW_PRIVILEGES FD_LIMIT
//
// Does for one session what systemd does for a unit. As a subreaper it inherits every orphan of the
// command, so nothing leaves its tree by setsid or a double fork. It keeps the deadline itself, and
// stops the tree when the daemon is gone.

#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string_view>

#include "base/clock.h"
#include "base/unique_fd.h"
#include "proto/limits.h"
#include "supervisor/ipc/process_tree.h"
#include "supervisor/ipc/reaper_messages.h"

namespace ptyd {
namespace {

constexpr int kDaemonSocket = STDOUT_FILENO;
// Between rounds of KILL, for what was forked during the last one.
constexpr std::chrono::milliseconds kKillInterval{20};
constexpr std::chrono::hours kLongestPoll{1};

struct ReaperArguments {
  const char* launcher;
  std::chrono::milliseconds timeout;
  bool no_new_privileges;
  rlim_t fd_limit;
};

void Report(const ReaperReport& report) {
  send(kDaemonSocket, &report, sizeof(report), MSG_NOSIGNAL);
}

int CannotStart(int error) {
  Report({.kind = ReaperReport::kCannotStart, .error = error});
  return EXIT_FAILURE;
}

// The list is taken first, so that what a handler of `signal` starts is spared.
void SignalDescendants(int signal) {
  for (const pid_t pid : DescendantsOf(getpid())) kill(pid, signal);
}

// Waits for every child that has ended, and tells `on_end`. Returns whether any child is left.
template <typename Callback>
bool ReapChildren(Callback on_end) {
  while (true) {
    siginfo_t child{};
    if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | __WALL) < 0) return false;
    if (child.si_pid == 0) return true;
    on_end(child);
  }
}

uint64_t ChildrensCpuMicros() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  const Duration total = std::chrono::seconds(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                         Duration(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
  return static_cast<uint64_t>(total.count());
}

class Reaper {
 public:
  Reaper(pid_t main_pid, UniqueFd signals, std::chrono::milliseconds timeout)
      : main_pid_(main_pid), signals_(std::move(signals)) {
    if (timeout.count() > 0) alarm_ = MonotonicNow() + timeout;
  }

  // Returns when no process is left. An exit is noticed before a stop that came at the same time.
  void Run() {
    while (Reap()) {
      if (main_pid_ == 0) Stop(ReaperReport::kOwnExit);
      if (stop_wanted_) Stop(ReaperReport::kStop);
      if (alarm_ && MonotonicNow() >= *alarm_) OnAlarm();
      AwaitEvent();
    }
    end_.cpu_us = ChildrensCpuMicros();
    Report(end_);
  }

 private:
  bool Reap() {
    return ReapChildren([this](const siginfo_t& child) {
      if (child.si_pid != main_pid_) return;
      main_pid_ = 0;
      end_.code = child.si_code;
      end_.status = child.si_status;
    });
  }

  void Stop(ReaperReport::Cause cause) {
    if (std::exchange(stopping_, true)) return;
    end_.cause = cause;
    alarm_ = MonotonicNow() + kStopGrace;
    SignalDescendants(SIGTERM);
    // A suspended job must run to act on TERM.
    SignalDescendants(SIGCONT);
    Report({.kind = ReaperReport::kStopping});
  }

  void OnAlarm() {
    if (stopping_) {
      SignalDescendants(SIGKILL);
      alarm_ = MonotonicNow() + kKillInterval;
    } else {
      Stop(ReaperReport::kDeadline);
    }
  }

  void AwaitEvent() {
    const Duration left = alarm_ ? *alarm_ - MonotonicNow() : kLongestPoll;
    const auto wait = std::chrono::ceil<std::chrono::milliseconds>(
        std::clamp<Duration>(left, Duration::zero(), kLongestPoll));
    std::array<pollfd, 2> fds = {{{signals_.get(), POLLIN}, {orders_, POLLIN}}};
    poll(fds.data(), fds.size(), static_cast<int>(wait.count()));
    if (fds[0].revents != 0) TakeSignal();
    if (fds[1].revents != 0) TakeOrder();
  }

  void TakeSignal() {
    signalfd_siginfo signal{};
    if (read(signals_.get(), &signal, sizeof(signal)) > 0 && signal.ssi_signo == SIGTERM) {
      stop_wanted_ = true;
    }
  }

  void TakeOrder() {
    ReaperOrder order;
    if (recv(orders_, &order, sizeof(order), 0) != sizeof(order)) {
      orders_ = -1;
      stop_wanted_ = true;
    } else if (order.kind == ReaperOrder::kStop) {
      stop_wanted_ = true;
    } else {
      Report({.kind = ReaperReport::kSignalled, .error = Signal(order)});
    }
  }

  int Signal(const ReaperOrder& order) const {
    if (order.kind == ReaperOrder::kSignalAll) {
      SignalDescendants(order.signal);
      return 0;
    }
    if (main_pid_ == 0) return ESRCH;
    return kill(main_pid_, order.signal) < 0 ? errno : 0;
  }

  // 0 once it has been waited for.
  pid_t main_pid_;
  UniqueFd signals_;
  int orders_ = kDaemonSocket;
  // The deadline, and once stopping the next KILL.
  std::optional<TimePoint> alarm_;
  bool stop_wanted_ = false;
  bool stopping_ = false;
  ReaperReport end_{.kind = ReaperReport::kEnded};
};

// The daemon has raised its own, under which programs that use select(2) can break.
bool RestoreFdLimit(rlim_t soft) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::min(soft, limit.rlim_max);
  return setrlimit(RLIMIT_NOFILE, &limit) == 0;
}

int Supervise(const ReaperArguments& arguments, const sigset_t& blocked) {
  UniqueFd signals(signalfd(-1, &blocked, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!signals || prctl(PR_SET_CHILD_SUBREAPER, 1) < 0) return CannotStart(errno);
  if (!RestoreFdLimit(arguments.fd_limit)) return CannotStart(errno);
  const Child command = StartClean({arguments.launcher}, STDIN_FILENO, -1);
  if (command.error != 0) return CannotStart(command.error);
  close(STDIN_FILENO);
  Reaper(command.pid, std::move(signals), arguments.timeout).Run();
  return EXIT_SUCCESS;
}

// A command can kill its parent. Its processes then fall to this second subreaper, which ends them.
int Guard(pid_t reaper) {
  close(STDIN_FILENO);
  waitpid(reaper, nullptr, 0);
  while (ReapChildren([](const siginfo_t&) {})) {
    SignalDescendants(SIGKILL);
    poll(nullptr, 0, static_cast<int>(kKillInterval.count()));
  }
  return EXIT_SUCCESS;
}

int RunReaper(const ReaperArguments& arguments) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  if (arguments.no_new_privileges && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0) {
    return CannotStart(errno);
  }
  if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0) return CannotStart(errno);
  const pid_t reaper = fork();
  if (reaper < 0) return CannotStart(errno);
  return reaper == 0 ? Supervise(arguments, all) : Guard(reaper);
}

}  // namespace
}  // namespace ptyd

int main(int argc, char** argv) {
  if (argc != 5) {
    std::fputs("ptyd-reaper is started by ptyd --direct, not by hand\n", stderr);
    return EXIT_FAILURE;
  }
  return ptyd::RunReaper({.launcher = argv[1],
                          .timeout = std::chrono::milliseconds(std::strtoll(argv[2], nullptr, 10)),
                          .no_new_privileges = std::string_view(argv[3]) == "1",
                          .fd_limit = std::strtoull(argv[4], nullptr, 10)});
}
