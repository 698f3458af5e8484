#include "supervisor/daemon/session/terminal/activity.h"

#include <poll.h>
#include <sys/ttydefaults.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "supervisor/daemon/session/terminal/proc_task.h"

namespace ptyd {
namespace {

constexpr size_t kMaxProbedProcesses = 32;
constexpr size_t kMaxProbedThreads = 64;

// Parts of the names of kernel functions in which a task waits for something other than input.
constexpr std::array<std::string_view, 8> kOtherWaits = {
    "nanosleep", "do_wait", "pipe_", "sigsuspend", "sigtimedwait", "pause", "lock_inode", "futex"};

// The terminal's settings that tell what kind of reader a program is.
struct LineModes {
  explicit LineModes(int terminal) {
    termios settings = {};
    if (tcgetattr(terminal, &settings) != 0) return;
    canonical = (settings.c_lflag & ICANON) != 0;
    echo = (settings.c_lflag & ECHO) != 0;
    enter_is_newline = (settings.c_iflag & (ICRNL | INLCR)) == ICRNL;
    suspends = (settings.c_lflag & ISIG) != 0 && settings.c_cc[VSUSP] == CSUSP;
  }

  bool operator==(const LineModes&) const = default;

  bool canonical = true;
  bool echo = true;
  // A prompt that only turns off the echo or canonical mode leaves this. A line editor does not.
  bool enter_is_newline = true;
  // Ctrl-Z sends SIGTSTP.
  bool suspends = false;
};

// What the tasks of a foreground job are doing, taken together.
class ForegroundJob {
 public:
  ForegroundJob(pid_t group, pid_t session_leader) : group_(group) {
    // The rest of a pipeline are the leader's siblings, so the search covers the whole session.
    std::vector<pid_t> pids = {group};
    if (session_leader != group) pids.push_back(session_leader);
    for (size_t i = 0; i < pids.size(); ++i) {
      const ProcTask process(pids[i]);
      if (process.group() == group) AddProcess(process);
      process.AppendChildren(pids, kMaxProbedProcesses);
    }
  }

  // Tasks are read one by one, and each can wake another. If none has run since it was read, there
  // was a moment at which all of them slept.
  bool StillAsleep() const { return std::ranges::all_of(sleepers_, &ProcTask::StillAsleep); }

  std::string program;
  bool running = false;
  bool asleep_in_read = false;
  // One of them sleeps in a way that could be a wait for the terminal.
  bool may_poll = false;
  // The leader does, and it ignores the signals of job control, as an interactive shell does.
  bool shell_may_poll = false;
  // sudo has yet to start its command.
  bool sudo_alone = false;
  // The leader ignores SIGTSTP; one of them catches that or SIGCONT.
  bool ignores_suspension = false;
  bool handles_suspension = false;
  // The child through which sudo runs its command on a terminal of its own.
  std::optional<ProcTask> sudo_monitor;

 private:
  void AddProcess(const ProcTask& process) {
    if (program.empty()) ignores_suspension = process.Ignores(SIGTSTP);
    if (process.Catches(SIGTSTP) || process.Catches(SIGCONT)) handles_suspension = true;
    if (program.empty()) program = process.name();
    const bool polls = AddTask(process);
    if (process.name() == "sudo" || process.name() == "sudo-rs") return AddSudo(process);
    may_poll |= polls;
    if (process.id() == group_) shell_may_poll = polls && process.Ignores(SIGTTOU);
    if (!process.threaded()) return;
    const size_t known = threads_.size();
    process.AppendThreads(threads_, kMaxProbedThreads);
    for (size_t i = known; i < threads_.size(); ++i) may_poll |= AddTask(ProcTask(threads_[i]));
  }

  // sudo polls for as long as its command runs, so that says nothing.
  void AddSudo(const ProcTask& sudo) {
    std::vector<pid_t> children;
    sudo.AppendChildren(children, 1);
    sudo_alone = children.empty();
    if (sudo_alone) return;
    if (const ProcTask child(children.front()); child.group() != group_) sudo_monitor = child;
  }

  // Gives whether it may be polling.
  bool AddTask(const ProcTask& task) {
    if (task.InState('R') || task.InState('D')) running = true;
    if (!task.InState('S')) return false;
    sleepers_.push_back(task);
    const std::optional<std::string> channel = task.WaitChannel();
    if (!channel) running = true;
    const auto named = [&channel](std::string_view part) {
      return channel && channel->find(part) != std::string::npos;
    };
    if (named("wait_woken") || named("n_tty_read")) asleep_in_read = true;
    return std::ranges::none_of(kOtherWaits, named);
  }

  const pid_t group_;
  std::vector<pid_t> threads_;
  std::vector<ProcTask> sleepers_;
};

// poll(2) first moves what was just written to the master into the slave's queue.
bool IsReady(int slave, int16_t event) {
  pollfd entry = {.fd = slave, .events = event};
  return poll(&entry, 1, 0) == 1 && (entry.revents & event) != 0;
}

// A reader holds the terminal's read lock while it sleeps, and a non-blocking read only tries it.
bool SomeoneIsReading(int slave) {
  char nothing = 0;
  return read(slave, &nothing, 0) < 0 && errno == EAGAIN;
}

wire::Activity TerminalActivity(pid_t foreground, const LineModes& modes, pid_t main_pid) {
  wire::Activity activity;
  if (foreground <= 0) return activity;
  activity.set_foreground_pid(foreground);
  activity.set_busy(foreground != main_pid);
  activity.set_password_prompt(modes.canonical && !modes.echo);
  return activity;
}

wire::Activity::SuspendKey JudgeSuspendKey(const ForegroundJob& job, const LineModes& modes) {
  if (job.ignores_suspension) return wire::Activity::SUSPEND_KEY_NOTHING;
  if (modes.suspends) return wire::Activity::SUSPEND_KEY_SIGNAL;
  return job.handles_suspension ? wire::Activity::SUSPEND_KEY_UP_TO_JOB
                                : wire::Activity::SUSPEND_KEY_NOTHING;
}

// With `pwfeedback` it reads key by key, to show a star for each.
bool SudoAsksForPassword(const ForegroundJob& job, const LineModes& modes) {
  return job.sudo_alone && !modes.echo && modes.enter_is_newline;
}

wire::Activity::Waiting JudgeWaiting(const ForegroundJob& job, const LineModes& modes, int slave) {
  // A reader that has just been given its input still holds the lock, but is running.
  if (SomeoneIsReading(slave))
    return job.asleep_in_read || !job.running ? wire::Activity::YES : wire::Activity::UNKNOWN;
  // A writer that waits for room sleeps just as a reader does.
  if (job.running || !IsReady(slave, POLLOUT)) return wire::Activity::NO;
  if (job.program.empty()) return wire::Activity::UNKNOWN;
  if (SudoAsksForPassword(job, modes)) return wire::Activity::YES;
  if (!job.may_poll) return job.sudo_monitor ? wire::Activity::UNKNOWN : wire::Activity::NO;
  // What it polls cannot be seen. Only a program that wants keys turns line editing off.
  return modes.canonical ? wire::Activity::UNKNOWN : wire::Activity::YES;
}

wire::Activity ProbeJob(int slave, pid_t group, pid_t session_leader, bool look_behind_sudo);

// sudo keeps the session's terminal raw and only copies bytes, so its command has the answers.
void LookBehindSudo(const ProcTask& monitor, wire::Activity& activity) {
  const std::optional<ProcTask::Terminal> terminal = monitor.OpenTerminal();
  if (!terminal) return;
  const wire::Activity inner = ProbeJob(terminal->slave.get(), terminal->foreground, monitor.id(),
                                        /*look_behind_sudo=*/false);
  activity.set_waiting_for_input(inner.waiting_for_input());
  activity.set_password_prompt(inner.password_prompt());
  activity.set_shell_at_prompt(inner.shell_at_prompt());
}

wire::Activity ProbeJob(int slave, pid_t group, pid_t session_leader, bool look_behind_sudo) {
  // In this order, a program that took its input before the first look cannot seem idle later
  // unless it has dealt with it.
  const bool queued = IsReady(slave, POLLIN);
  const LineModes modes(slave);
  const ForegroundJob job(group, session_leader);
  wire::Activity activity = TerminalActivity(group, modes, session_leader);
  activity.set_foreground_program(job.program);
  activity.set_suspend_key(JudgeSuspendKey(job, modes));
  if (SudoAsksForPassword(job, modes)) activity.set_password_prompt(true);
  activity.set_waiting_for_input(queued ? wire::Activity::NO : JudgeWaiting(job, modes, slave));
  if (activity.waiting_for_input() == wire::Activity::UNKNOWN && job.sudo_monitor) {
    if (look_behind_sudo) LookBehindSudo(*job.sudo_monitor, activity);
  } else if (job.shell_may_poll && !modes.canonical && !modes.enter_is_newline) {
    activity.set_shell_at_prompt(job.program);
  }
  // Other tasks may run beside one that is blocked in a read.
  const bool beside_reader = job.running && job.asleep_in_read;
  if (activity.waiting_for_input() == wire::Activity::YES &&
      (LineModes(slave) != modes || (!beside_reader && !job.StillAsleep()))) {
    activity.set_waiting_for_input(wire::Activity::NO);
  }
  return activity;
}

}  // namespace

wire::Activity ProbeTerminal(int master, pid_t main_pid) {
  return TerminalActivity(tcgetpgrp(master), LineModes(master), main_pid);
}

wire::Activity ProbeActivity(int master, int slave, pid_t main_pid) {
  const pid_t group = tcgetpgrp(master);
  if (group <= 0) return {};
  wire::Activity activity = ProbeJob(slave, group, main_pid, /*look_behind_sudo=*/true);
  if (tcgetpgrp(master) != group) activity.set_waiting_for_input(wire::Activity::NO);
  if (activity.waiting_for_input() != wire::Activity::YES) activity.clear_shell_at_prompt();
  return activity;
}

}  // namespace ptyd
