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
#include <sys/socket.h>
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
#include "supervisor/helpers/reaper/sandbox_orphans.h"
#include "supervisor/ipc/channel.h"
#include "supervisor/ipc/launch_messages.h"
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
// TERM at once, and KILL once the grace is over, until no process is left.
class Reaper {
 public:
  Reaper(DaemonChannel& daemon, const Start& start, pid_t launcher, UniqueFd signals,
         UniqueFd notices)
      : daemon_(daemon),
        grace_(start.stop_grace_ms),
        main_pid_(launcher),
        signals_(std::move(signals)),
        notices_(std::move(notices), ipc::Blocking::kNo) {
    if (start.timeout_ms > 0) alarm_ = MonotonicNow() + std::chrono::milliseconds(start.timeout_ms);
  }

  // Returns when no process is left. An exit is noticed before a stop that came at the same time.
  void Run() {
    while (Reap() || !orphans_.List().empty()) {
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

  // The list is taken first, so that what a handler of `signal` starts is spared.
  Signalled SignalAll(int signal) const {
    std::vector<pid_t> pids = DescendantsOf(getpid());
    for (const pid_t orphan : orphans_.List()) pids.push_back(orphan);
    return SignalEach(pids, signal);
  }

  void BeginStop(Ended::Cause cause) {
    if (std::exchange(stopping_, true)) return;
    end_.cause = cause;
    alarm_ = MonotonicNow() + grace_;
    SignalAll(SIGTERM);
    // A suspended job must run to act on TERM.
    SignalAll(SIGCONT);
    daemon_.Send(Stopping{});
  }

  void OnAlarm() {
    if (stopping_) {
      SignalAll(SIGKILL);
      alarm_ = MonotonicNow() + kKillInterval;
    } else {
      BeginStop(Ended::kDeadline);
    }
  }

  void AwaitEvent() {
    const Duration left = alarm_ ? *alarm_ - MonotonicNow() : kLongestPoll;
    // No signal tells of the end of an orphan in a sandbox.
    const Duration longest = stopping_ ? Duration(kKillInterval) : kLongestPoll;
    const auto wait = std::chrono::ceil<std::chrono::milliseconds>(
        std::clamp<Duration>(left, Duration::zero(), longest));
    std::array<pollfd, 3> fds = {
        {{signals_.get(), POLLIN}, {orders_, POLLIN}, {notices_fd_, POLLIN}}};
    poll(fds.data(), fds.size(), static_cast<int>(wait.count()));
    if (fds[0].revents != 0) TakeSignal();
    if (fds[1].revents != 0) TakeOrder();
    if (fds[2].revents != 0) TakeNotice();
  }

  // Only the launcher has this socket. A barrier's descriptor is closed by not being taken.
  void TakeNotice() {
    std::array<char, kMaxHandOverBytes + 1> text{};
    const auto packet = notices_.ReceivePacket(std::span(text).first(kMaxHandOverBytes));
    if (packet.status == ipc::Arrival::kClosed) notices_fd_ = -1;
    pid_t command = 0;
    pid_t shared_init = 0;
    // NOLINTNEXTLINE(cert-err34-c): the launcher wrote the numbers with the same format.
    if (std::sscanf(text.data(), kHandOverFormat, &command, &shared_init) != 2) return;
    if (main_pid_ != 0) main_pid_ = command;
    if (shared_init != 0) orphans_ = SandboxOrphans(shared_init, command);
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
    if (signal.all_processes) return SignalAll(signal.number);
    return main_pid_ == 0 ? Signalled{} : SignalEach({main_pid_}, signal.number);
  }

  DaemonChannel& daemon_;
  std::chrono::milliseconds grace_;
  // 0 once it has been waited for.
  pid_t main_pid_;
  UniqueFd signals_;
  ipc::PacketSocket notices_;
  SandboxOrphans orphans_;
  // Each is -1, which poll ignores, once its other end is gone.
  int orders_ = daemon_.fd();
  int notices_fd_ = notices_.fd();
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
  std::array<int, 2> notices{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, notices.data()) < 0) {
    return FailToStart(daemon, errno);
  }
  const Subprocess launcher = StartSubprocess(
      {.argv = {start.launcher}, .input = SubprocessOptions::kSameAsParent, .output = notices[1]});
  if (launcher.error != 0) return FailToStart(daemon, launcher.error);
  close(STDIN_FILENO);
  close(notices[1]);
  Reaper(daemon, start, launcher.pid, std::move(signals), UniqueFd(notices[0])).Run();
  return EXIT_SUCCESS;
}

// A command can kill its parent. Its processes then fall to this second subreaper, which ends them.
int Guard(pid_t reaper) {
  close(STDIN_FILENO);
  waitpid(reaper, nullptr, 0);
  while (ReapChildren([](const siginfo_t&) {})) {
    SignalEach(DescendantsOf(getpid()), SIGKILL);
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
