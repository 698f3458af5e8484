#include "supervisor/daemon/screen/process.h"

#include <sys/wait.h>

#include <chrono>
#include <csignal>
#include <ctime>
#include <string>
#include <utility>
#include <vector>

#include "base/io.h"
#include "base/paths.h"
#include "base/subprocess.h"
#include "supervisor/daemon/loop/fd_reserve.h"
#include "supervisor/ipc/screen_messages.h"

namespace ptyd::screen {
namespace {

constexpr std::chrono::milliseconds kCollectionInterval{50};

// A killed child takes a moment to die, and the loop must not wait for it. This calls waitpid on a
// timer until it has.
class ZombieCollector {
 public:
  explicit ZombieCollector(Loop& loop) : loop_(loop) {}

  void Add(pid_t pid) {
    dying_.push_back(pid);
    if (!timer_) timer_ = loop_.After(kCollectionInterval, [this] { Collect(); });
  }

 private:
  void Collect() {
    std::erase_if(dying_, [](pid_t pid) { return waitpid(pid, nullptr, WNOHANG) != 0; });
    timer_ = dying_.empty() ? nullptr : loop_.After(kCollectionInterval, [this] { Collect(); });
  }

  Loop& loop_;
  std::vector<pid_t> dying_;
  std::unique_ptr<Subscription> timer_;
};

class ChildProcess : public Process {
 public:
  ChildProcess(ZombieCollector& zombies, pid_t pid, UniqueFd lifeline)
      : zombies_(zombies), pid_(pid), lifeline_(std::move(lifeline)) {}

  ~ChildProcess() override {
    // This is refused once it has become nobody, but by then closing the lifeline kills it.
    kill(pid_, SIGKILL);
    zombies_.Add(pid_);
  }

  Duration TakeCpuTime() override {
    clockid_t clock = 0;
    timespec used{};
    if (clock_getcpuclockid(pid_, &clock) != 0 || clock_gettime(clock, &used) < 0) return {};
    const Duration total = std::chrono::seconds(used.tv_sec) + Duration(used.tv_nsec / 1000);
    return total - std::exchange(cpu_time_, total);
  }

 private:
  ZombieCollector& zombies_;
  pid_t pid_;
  UniqueFd lifeline_;
  Duration cpu_time_{};
};

class ChildStarter : public ProcessStarter {
 public:
  explicit ChildStarter(Loop& loop) : zombies_(loop) {}

  absl::StatusOr<std::unique_ptr<Process>> Start(UniqueFd socket) override {
    static_assert(kSocketFd == STDIN_FILENO && kLifelineFd == STDOUT_FILENO);
    PTYD_ASSIGN_OR_RETURN(Pipe lifeline, MakePipe());
    PTYD_RETURN_IF_ERROR(AsLimitIfExhausted(CheckFdReserve(lifeline.write_end.get())));
    const std::string path = ProgramPath("ptyd-screen");
    const Subprocess child = StartSubprocess({.argv = {path},
                                              .input = socket.get(),
                                              .output = lifeline.read_end.get(),
                                              .errors = SubprocessOptions::kSameAsParent});
    if (child.error != 0) return ErrnoError(child.error, "cannot run " + path);
    return std::make_unique<ChildProcess>(zombies_, child.pid, std::move(lifeline.write_end));
  }

 private:
  ZombieCollector zombies_;
};

}  // namespace

std::unique_ptr<ProcessStarter> CreateProcessStarter(Loop& loop) {
  return std::make_unique<ChildStarter>(loop);
}

}  // namespace ptyd::screen
