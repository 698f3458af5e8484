// ptyd-reaper does for one session of direct mode what systemd does for a unit: it starts the
// launcher, keeps the deadline, and stops every process when asked to or when the daemon is gone.
//
// Runs as: the user whose `ptyd --direct` started it, who is also the command's user.
//
// As a subreaper it inherits every orphan of the command, so nothing leaves its tree by setsid or a
// double fork. It is two processes, because a command can kill its parent:
//
//   Guard ── Reaper ── the command
//
// supervisor/ipc/reaper_messages.h has what it is told.

#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include "base/clock.h"
#include "base/subprocess.h"
#include "base/unique_fd.h"
#include "proto/limits.h"
#include "supervisor/helpers/reaper/release_0_1.h"
#include "supervisor/ipc/channel.h"
#include "supervisor/ipc/process_tree.h"
#include "supervisor/ipc/reaper_messages.h"

namespace ptyd::reaper {
namespace {

// Between rounds of KILL, for what was forked during the last one.
constexpr std::chrono::milliseconds kKillInterval{20};
constexpr std::chrono::hours kLongestPoll{1};

// The channel to the daemon, in the format with which the daemon began.
class DaemonChannel {
 public:
  int fd() const { return channel_.fd(); }

  std::optional<Start> ReceiveStart(std::span<char*> argv) {
    is_0_1_ = argv.size() > 1;
    if (is_0_1_) return release_0_1::StartFromArguments(argv);
    const std::optional<Order> order = Receive();
    if (!order || !std::holds_alternative<Start>(*order)) return std::nullopt;
    return std::get<Start>(*order);
  }

  // Unset if the daemon is gone or cannot be understood.
  std::optional<Order> Receive() {
    const auto packet = channel_.ReceivePacket(buffer_);
    if (packet.status != ipc::Arrival::kMessage) return std::nullopt;
    return is_0_1_ ? release_0_1::DecodeOrder(packet.message) : ipc::Decode<Order>(packet.message);
  }

  void Send(const Report& report) const {
    if (is_0_1_) return release_0_1::SendReport(channel_, report);
    channel_.Send(report);
  }

 private:
  ipc::Channel<Report, Order> channel_{UniqueFd(STDOUT_FILENO), ipc::Blocking::kYes};
  bool is_0_1_ = false;
  OrderBuffer buffer_;
};

int FailToStart(const DaemonChannel& daemon, int error) {
  daemon.Send(CannotStart{error});
  return EXIT_FAILURE;
}

Signalled SignalEach(const std::vector<pid_t>& pids, int signal) {
  Signalled tally;
  for (const pid_t pid : pids) {
    if (kill(pid, signal) == 0) {
      ++tally.sent;
    } else if (errno != ESRCH) {
      ++tally.refused;
    }
  }
  return tally;
}

// The list is taken first, so that what a handler of `signal` starts is spared.
Signalled SignalDescendants(int signal) { return SignalEach(DescendantsOf(getpid()), signal); }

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

// Running, until the main process exits, the deadline passes or a stop is asked for. Then stopping:
// TERM at once, and KILL from kStopGrace on, until no process is left.
class Reaper {
 public:
  Reaper(DaemonChannel& daemon, pid_t main_pid, UniqueFd signals, std::chrono::milliseconds timeout)
      : daemon_(daemon), main_pid_(main_pid), signals_(std::move(signals)) {
    if (timeout.count() > 0) alarm_ = MonotonicNow() + timeout;
  }

  // Returns when no process is left. An exit is noticed before a stop that came at the same time.
  void Run() {
    while (Reap()) {
      if (main_pid_ == 0) BeginStop(Ended::kOwnExit);
      if (stop_wanted_) BeginStop(Ended::kStop);
      if (alarm_ && MonotonicNow() >= *alarm_) OnAlarm();
      AwaitEvent();
    }
    end_.cpu_us = ChildrensCpuMicros();
    daemon_.Send(end_);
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

  void BeginStop(Ended::Cause cause) {
    if (std::exchange(stopping_, true)) return;
    end_.cause = cause;
    alarm_ = MonotonicNow() + kStopGrace;
    SignalDescendants(SIGTERM);
    // A suspended job must run to act on TERM.
    SignalDescendants(SIGCONT);
    daemon_.Send(Stopping{});
  }

  void OnAlarm() {
    if (stopping_) {
      SignalDescendants(SIGKILL);
      alarm_ = MonotonicNow() + kKillInterval;
    } else {
      BeginStop(Ended::kDeadline);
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
    const std::optional<Order> order = daemon_.Receive();
    if (!order) orders_ = -1;
    if (order && std::holds_alternative<Signal>(*order)) {
      daemon_.Send(Deliver(std::get<Signal>(*order)));
    } else {
      stop_wanted_ = true;
    }
  }

  Signalled Deliver(const Signal& signal) const {
    if (signal.all_processes) return SignalDescendants(signal.number);
    return main_pid_ == 0 ? Signalled{} : SignalEach({main_pid_}, signal.number);
  }

  DaemonChannel& daemon_;
  // 0 once it has been waited for.
  pid_t main_pid_;
  UniqueFd signals_;
  // -1, which poll ignores, once the daemon is gone.
  int orders_ = daemon_.fd();
  // The deadline, and once stopping the next KILL.
  std::optional<TimePoint> alarm_;
  bool stop_wanted_ = false;
  bool stopping_ = false;
  Ended end_;
};

// The daemon has raised its own limit, and a high one breaks programs that use select(2).
bool RestoreFdLimit(rlim_t soft) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::min(soft, limit.rlim_max);
  return setrlimit(RLIMIT_NOFILE, &limit) == 0;
}

int Supervise(DaemonChannel& daemon, const Start& start, const sigset_t& blocked) {
  UniqueFd signals(signalfd(-1, &blocked, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!signals || prctl(PR_SET_CHILD_SUBREAPER, 1) < 0) return FailToStart(daemon, errno);
  if (!RestoreFdLimit(start.fd_limit)) return FailToStart(daemon, errno);
  const Subprocess command =
      StartSubprocess({.argv = {start.launcher}, .input = SubprocessOptions::kSameAsParent});
  if (command.error != 0) return FailToStart(daemon, command.error);
  close(STDIN_FILENO);
  Reaper(daemon, command.pid, std::move(signals), std::chrono::milliseconds(start.timeout_ms))
      .Run();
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

int RunReaper(DaemonChannel& daemon, const Start& start) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  if (start.no_new_privileges && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0) {
    return FailToStart(daemon, errno);
  }
  if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0) return FailToStart(daemon, errno);
  const pid_t reaper = fork();
  if (reaper < 0) return FailToStart(daemon, errno);
  return reaper == 0 ? Supervise(daemon, start, all) : Guard(reaper);
}

}  // namespace
}  // namespace ptyd::reaper

int main(int argc, char** argv) {
  ptyd::reaper::DaemonChannel daemon;
  const auto start = daemon.ReceiveStart({argv, static_cast<size_t>(argc)});
  if (!start) {
    std::fputs("ptyd-reaper is started by ptyd --direct, not by hand\n", stderr);
    return EXIT_FAILURE;
  }
  return ptyd::reaper::RunReaper(daemon, *start);
}
