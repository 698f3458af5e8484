#include "supervisor/daemon/session/terminal/activity.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/fsuid.h>
#include <sys/ttydefaults.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/unique_fd.h"

namespace ptyd {
namespace {

constexpr size_t kMaxProbedProcesses = 32;
constexpr size_t kMaxProcFileBytes = 4096;

// Parts of the names of kernel functions in which a process waits for something other than input.
constexpr std::array<std::string_view, 7> kOtherWaits = {
    "nanosleep", "do_wait", "pipe_", "sigsuspend", "sigtimedwait", "pause", "lock_inode"};

// Empty if the process is gone.
std::string ReadProcFile(pid_t pid, const std::string& name) {
  const UniqueFd file(open(absl::StrCat("/proc/", pid, "/", name).c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, kMaxProcFileBytes> buffer;
  const ssize_t size = file ? read(file.get(), buffer.data(), buffer.size()) : 0;
  return {buffer.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))};
}

// From /proc/PID/status. Reading `stat` would wait for a process that is stuck in an exec.
class ProcessStatus {
 public:
  explicit ProcessStatus(pid_t pid) : pid_(pid), text_('\n' + ReadProcFile(pid, "status")) {}

  pid_t pid() const { return pid_; }
  std::string_view name() const { return Field("\nName:\t"); }
  bool InState(char state) const { return Field("\nState:\t").starts_with(state); }
  pid_t group() const { return static_cast<pid_t>(Number("\nNSpgid:\t")); }
  uid_t uid() const { return Number("\nUid:\t"); }
  gid_t gid() const { return Number("\nGid:\t"); }
  bool threaded() const { return Number("\nThreads:\t") > 1; }
  bool Ignores(int signal) const { return InSet("\nSigIgn:\t", signal); }
  bool Catches(int signal) const { return InSet("\nSigCgt:\t", signal); }

 private:
  std::string_view Field(std::string_view label) const {
    const size_t start = text_.find(label);
    if (start == std::string::npos) return {};
    const std::string_view rest = std::string_view(text_).substr(start + label.size());
    return rest.substr(0, rest.find('\n'));
  }

  uint32_t Number(std::string_view label) const {
    const std::string_view field = Field(label);
    uint32_t number = 0;
    std::from_chars(field.data(), field.data() + field.size(), number);
    return number;
  }

  bool InSet(std::string_view label, int signal) const {
    const std::string_view field = Field(label);
    uint64_t signals = 0;
    std::from_chars(field.data(), field.data() + field.size(), signals, 16);
    return (signals >> (signal - 1) & 1U) != 0;
  }

  pid_t pid_;
  std::string text_;
};

// The kernel function that a process sleeps in, or "0". Without CAP_SYS_PTRACE the kernel tells
// only a reader whose file ids are the process's. They are this thread's alone.
std::string WaitChannel(const ProcessStatus& process) {
  const bool borrow = geteuid() == 0 && process.uid() != 0;
  const int own_gid = borrow ? setfsgid(process.gid()) : 0;
  const int own_uid = borrow ? setfsuid(process.uid()) : 0;
  std::string channel = ReadProcFile(process.pid(), "wchan");
  if (borrow) {
    setfsuid(own_uid);
    setfsgid(own_gid);
  }
  return channel;
}

void AppendChildren(pid_t pid, std::vector<pid_t>& pids) {
  const std::string list = ReadProcFile(pid, absl::StrCat("task/", pid, "/children"));
  const char* const end = list.data() + list.size();
  for (const char* next = list.data(); next < end && pids.size() < kMaxProbedProcesses; ++next) {
    pid_t child = 0;
    next = std::from_chars(next, end, child).ptr;
    if (std::ranges::count(pids, child) == 0) pids.push_back(child);
  }
}

// What the processes of the foreground job are doing, taken together.
struct ForegroundJob {
  void Add(const ProcessStatus& process) {
    if (program.empty()) ignores_suspension = process.Ignores(SIGTSTP);
    if (process.Catches(SIGTSTP) || process.Catches(SIGCONT)) handles_suspension = true;
    if (program.empty()) program = process.name();
    if (process.InState('R') || process.InState('D')) running = true;
    if (!process.InState('S')) return;
    const std::string channel = WaitChannel(process);
    const auto named = [&channel](std::string_view part) {
      return channel.find(part) != std::string::npos;
    };
    if (named("wait_woken") || named("n_tty_read")) asleep_in_read = true;
    if (process.threaded() || std::ranges::none_of(kOtherWaits, named)) may_poll = true;
  }

  std::string program;
  bool ignores_suspension = false;
  bool handles_suspension = false;
  bool running = false;
  bool asleep_in_read = false;
  // One of them sleeps in a way that could be a wait for the terminal.
  bool may_poll = false;
};

ForegroundJob InspectJob(pid_t group, pid_t main_pid) {
  ForegroundJob job;
  // The rest of a pipeline are the leader's siblings, so the search covers the whole session.
  std::vector<pid_t> pids = {group};
  if (main_pid != group) pids.push_back(main_pid);
  for (size_t i = 0; i < pids.size(); ++i) {
    const ProcessStatus process(pids[i]);
    if (process.group() == group) job.Add(process);
    AppendChildren(pids[i], pids);
  }
  return job;
}

// poll(2) first moves what was just written to the master into the slave's queue.
bool InputIsQueued(int slave) {
  pollfd entry = {.fd = slave, .events = POLLIN};
  return poll(&entry, 1, 0) == 1 && (entry.revents & POLLIN) != 0;
}

// A reader holds the terminal's read lock while it sleeps, and a non-blocking read only tries it.
bool SomeoneIsReading(int slave) {
  char nothing = 0;
  return read(slave, &nothing, 0) < 0 && errno == EAGAIN;
}

tcflag_t LineFlags(int master) {
  termios settings = {};
  return tcgetattr(master, &settings) == 0 ? settings.c_lflag & (ICANON | ECHO) : ICANON | ECHO;
}

wire::Activity TerminalActivity(pid_t foreground, tcflag_t flags, pid_t main_pid) {
  wire::Activity activity;
  if (foreground <= 0) return activity;
  activity.set_foreground_pid(foreground);
  activity.set_busy(foreground != main_pid);
  activity.set_password_prompt(flags == ICANON);
  return activity;
}

wire::Activity::SuspendKey JudgeSuspendKey(const ForegroundJob& job, int master) {
  termios settings = {};
  if (job.ignores_suspension || tcgetattr(master, &settings) < 0)
    return wire::Activity::SUSPEND_KEY_NOTHING;
  if ((settings.c_lflag & ISIG) != 0 && settings.c_cc[VSUSP] == CSUSP)
    return wire::Activity::SUSPEND_KEY_SIGNAL;
  return job.handles_suspension ? wire::Activity::SUSPEND_KEY_UP_TO_JOB
                                : wire::Activity::SUSPEND_KEY_NOTHING;
}

wire::Activity::Waiting JudgeWaiting(const ForegroundJob& job, bool reading, bool interactive) {
  // A reader that has just been given its input still holds the lock, but is running.
  if (reading && (job.asleep_in_read || !job.running)) return wire::Activity::YES;
  if (reading) return wire::Activity::UNKNOWN;
  if (job.running) return wire::Activity::NO;
  if (job.program.empty()) return wire::Activity::UNKNOWN;
  if (!job.may_poll) return wire::Activity::NO;
  // What it polls cannot be seen. Only a program that wants keys turns line editing off.
  return interactive ? wire::Activity::YES : wire::Activity::UNKNOWN;
}

}  // namespace

wire::Activity ProbeTerminal(int master, pid_t main_pid) {
  return TerminalActivity(tcgetpgrp(master), LineFlags(master), main_pid);
}

wire::Activity ProbeActivity(int master, int slave, pid_t main_pid) {
  const pid_t group = tcgetpgrp(master);
  if (group <= 0) return {};
  // In this order, a program that took its input before the first look cannot seem idle later
  // unless it has dealt with it.
  const bool queued = InputIsQueued(slave);
  const tcflag_t flags_before = LineFlags(master);
  const ForegroundJob job = InspectJob(group, main_pid);
  const tcflag_t flags = LineFlags(master);
  const bool settled = flags == flags_before && tcgetpgrp(master) == group;
  wire::Activity activity = TerminalActivity(group, flags, main_pid);
  activity.set_foreground_program(job.program);
  activity.set_suspend_key(JudgeSuspendKey(job, master));
  activity.set_waiting_for_input(
      queued || !settled ? wire::Activity::NO
                         : JudgeWaiting(job, SomeoneIsReading(slave), (flags & ICANON) == 0));
  return activity;
}

}  // namespace ptyd
