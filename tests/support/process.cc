#include "tests/support/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <map>
#include <ostream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/io.h"
#include "tests/support/users.h"

namespace ptyd::test {
namespace {

constexpr int kCannotStart = 99;
// Lets a server log for a whole test with nobody reading.
constexpr int kErrorPipeBytes = 1 << 20;

// Standard input, output and error, as each side holds them.
struct Streams {
  std::array<UniqueFd, 3> ours;
  std::array<UniqueFd, 3> theirs;
};

UniqueFd Duplicate(const UniqueFd& fd) { return UniqueFd(fcntl(fd.get(), F_DUPFD_CLOEXEC, 0)); }

void SetSize(int master, TerminalSize size) {
  const winsize window{.ws_row = size.rows,
                       .ws_col = size.cols,
                       .ws_xpixel = size.width_pixels,
                       .ws_ypixel = size.height_pixels};
  if (ioctl(master, TIOCSWINSZ, &window) < 0) Must(ErrnoError(errno, "TIOCSWINSZ"));
}

Streams TerminalStreams(TerminalSize size) {
  const UniqueFd master = Must(OpenFile("/dev/ptmx", O_RDWR | O_NOCTTY));
  unlockpt(master.get());
  SetSize(master.get(), size);
  const UniqueFd slave(ioctl(master.get(), TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC));
  return {{Duplicate(master), Duplicate(master), UniqueFd()},
          {Duplicate(slave), Duplicate(slave), Duplicate(slave)}};
}

Streams PipeStreams() {
  Pipe in = Must(MakePipe());
  Pipe out = Must(MakePipe());
  Pipe err = Must(MakePipe());
  fcntl(err.read_end.get(), F_SETPIPE_SZ, kErrorPipeBytes);
  return {{std::move(in.write_end), std::move(out.read_end), std::move(err.read_end)},
          {std::move(in.read_end), std::move(out.write_end), std::move(err.write_end)}};
}

Args LoginEnvironment(const Account& account, const Args& overrides) {
  Args entries = {"PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
                  "HOME=" + account.home,
                  "USER=" + account.name,
                  "LOGNAME=" + account.name,
                  "SHELL=/bin/bash",
                  "LANG=C.UTF-8",
                  "TERM=xterm-256color",
                  absl::StrCat("XDG_RUNTIME_DIR=/run/user/", account.uid)};
  entries.insert(entries.end(), overrides.begin(), overrides.end());
  std::map<std::string, std::string> by_name;
  for (const std::string& entry : entries) by_name[entry.substr(0, entry.find('='))] = entry;
  entries.clear();
  for (const auto& [name, entry] : by_name) entries.push_back(entry);
  return entries;
}

std::vector<char*> Pointers(Args& strings) {
  std::vector<char*> pointers;
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

void RestoreSignals() {
  for (int number = 1; number < NSIG; ++number) signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

bool PrepareChild(const Command& command, const Account& account, const Streams& streams) {
  RestoreSignals();
  umask(022);
  setsid();
  if (!Become(Account{}, /*for_good=*/false)) return false;
  for (int fd = 0; fd < 3; ++fd) {
    // Owning them lets the child open /dev/stdout.
    if (dup2(streams.theirs.at(fd).get(), fd) < 0 || fchown(fd, account.uid, -1) < 0) return false;
  }
  if (command.terminal && ioctl(STDIN_FILENO, TIOCSCTTY, 0) < 0) return false;
  return Become(account, /*for_good=*/true) &&
         chdir((command.cwd.empty() ? account.home : command.cwd).c_str()) == 0;
}

pid_t StartChild(Command& command, const Streams& streams) {
  const Account account = LookUp(command.user);
  Args environment = LoginEnvironment(account, command.env);
  std::vector<char*> envp = Pointers(environment);
  const std::vector<char*> argv = Pointers(command.argv);
  const pid_t pid = fork();
  if (pid < 0) Must(ErrnoError(errno, "fork"));
  if (pid > 0) return pid;
  environ = envp.data();
  if (PrepareChild(command, account, streams)) execvp(argv[0], argv.data());
  perror(argv[0]);
  _exit(kCannotStart);
}

void ReadSome(UniqueFd& fd, std::string& into) {
  std::array<char, 65536> buffer;
  const ssize_t count = read(fd.get(), buffer.data(), buffer.size());
  if (count > 0) {
    into.append(buffer.data(), static_cast<size_t>(count));
  } else if (count == 0 || errno != EAGAIN) {
    fd.Reset();
  }
}

void WriteSome(const UniqueFd& fd, std::string_view& unsent) {
  const ssize_t count = write(fd.get(), unsent.data(), unsent.size());
  if (count >= 0) {
    unsent.remove_prefix(static_cast<size_t>(count));
  } else if (errno != EAGAIN) {
    unsent = {};
  }
}

std::string CommandLine(const Command& command) {
  return Printable(absl::StrJoin(command.argv, " "));
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Finished& finished) {
  return stream << "status " << finished.status << ", stdout " << Printable(finished.out)
                << ", stderr " << Printable(finished.err);
}

Process::Process(Command command) : command_(std::move(command)) {
  signal(SIGPIPE, SIG_IGN);
  Streams streams = command_.terminal ? TerminalStreams(*command_.terminal) : PipeStreams();
  pid_ = StartChild(command_, streams);
  pidfd_.Reset(static_cast<int>(syscall(SYS_pidfd_open, pid_, 0)));
  for (const UniqueFd& fd : streams.ours) {
    if (fd) Must(SetNonBlocking(fd.get()));
  }
  input_ = std::move(streams.ours[0]);
  output_ = std::move(streams.ours[1]);
  errors_ = std::move(streams.ours[2]);
  if (command_.terminal) slave_ = std::move(streams.theirs[0]);
}

Process::~Process() {
  if (!pidfd_) return;
  const ActAs root("root");
  kill(-pid_, SIGKILL);
  kill(pid_, SIGKILL);
  Reap();
}

void Process::Reap() {
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(pid_, &status, 0));
  pidfd_.Reset();
  result_.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  result_.status = WIFSIGNALED(status) ? 128 + result_.signal : WEXITSTATUS(status);
}

bool Process::Pump(Duration timeout) {
  std::array<pollfd, 4> fds = {{{output_.get(), POLLIN},
                                {errors_.get(), POLLIN},
                                {unsent_.empty() ? -1 : input_.get(), POLLOUT},
                                {pidfd_.get(), POLLIN}}};
  const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(timeout).count();
  if (TEMP_FAILURE_RETRY(poll(fds.data(), fds.size(), static_cast<int>(milliseconds))) <= 0) {
    return false;
  }
  if (fds[0].revents != 0) ReadSome(output_, result_.out);
  if (fds[1].revents != 0) ReadSome(errors_, result_.err);
  if (fds[2].revents != 0) WriteSome(input_, unsent_);
  if (fds[3].revents != 0) Reap();
  return true;
}

void Process::ReadUntil(const std::string& what, const std::function<bool()>& condition) {
  const TimePoint deadline = MonotonicNow() + command_.patience;
  while (!condition()) {
    const Duration left = deadline - MonotonicNow();
    const bool more_can_come = pidfd_ || errors_ || (output_ && !slave_);
    if (left > Duration::zero() && Pump(more_can_come ? left : Duration::zero())) continue;
    unsent_ = {};
    Abandon(absl::StrCat(CommandLine(command_),
                         pidfd_ ? " is still running" : absl::StrCat(" gave ", result_.status),
                         " without ", what, "; stdout ", Printable(out()), ", stderr ",
                         Printable(err())));
  }
}

void Process::Write(std::string_view bytes) {
  unsent_ = bytes;
  ReadUntil("taking its input", [&] { return unsent_.empty() || !pidfd_; });
  unsent_ = {};
}

void Process::Signal(int signal) const {
  if (!pidfd_) Abandon(CommandLine(command_) + " has already ended: " + Printable(err()));
  const ActAs root("root");
  kill(pid_, signal);
}

std::string Process::Expect(const std::string& text) {
  const size_t from = matched_;
  size_t at = 0;
  ReadUntil("printing " + Printable(text),
            [&] { return (at = out().find(text, from)) != std::string::npos; });
  matched_ = at + text.size();
  return out().substr(from, at - from);
}

void Process::ExpectError(const std::string& text) {
  ReadUntil("reporting " + Printable(text), [&] { return err().find(text) != std::string::npos; });
}

bool Process::Running() {
  pollfd ended{pidfd_.get(), POLLIN};
  return pidfd_ && poll(&ended, 1, 0) == 0;
}

Finished Process::Wait() {
  ReadUntil("ending", [&] { return !pidfd_; });
  // A descendant that outlives it may write for ever.
  const TimePoint deadline = MonotonicNow() + command_.patience;
  while (MonotonicNow() < deadline && Pump(Duration::zero())) continue;
  return result_;
}

void Process::Resize(TerminalSize size) const { SetSize(output_.get(), size); }

termios Process::TerminalModes() const {
  termios modes{};
  if (tcgetattr(output_.get(), &modes) < 0) Must(ErrnoError(errno, "tcgetattr"));
  return modes;
}

void Process::HangUp() {
  input_.Reset();
  output_.Reset();
}

Finished Execute(Command command, std::string_view input) {
  const bool piped = !command.terminal;
  Process process(std::move(command));
  process.Write(input);
  if (piped) process.CloseInput();
  return process.Wait();
}

Finished Shell(const std::string& script, const std::string& user) {
  return Execute({.argv = {"sh", "-c", script}, .user = user});
}

std::string OutputOf(Command command) {
  const std::string line = CommandLine(command);
  Finished finished = Execute(std::move(command));
  if (finished.status != 0) {
    Abandon(absl::StrCat(line, " gave ", finished.status, ": ", Printable(finished.err), " ",
                         Printable(finished.out)));
  }
  if (finished.out.ends_with('\n')) finished.out.pop_back();
  return finished.out;
}

bool IsAlive(pid_t pid) {
  const UniqueFd pidfd(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
  pollfd ended{pidfd.get(), POLLIN};
  return pidfd && poll(&ended, 1, 0) == 0;
}

}  // namespace ptyd::test
