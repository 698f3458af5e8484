#include "supervisor/daemon/screen/process.h"

#include <spawn.h>
#include <sys/epoll.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <ctime>
#include <string>
#include <utility>

#include "base/io.h"
#include "base/paths.h"
#include "base/socket.h"
#include "supervisor/daemon/loop/fd_reserve.h"

namespace ptyd::screen {
namespace {

constexpr std::chrono::milliseconds kSweepDelay{50};

absl::StatusOr<pid_t> SpawnScreen(int socket, int lifeline) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, socket, kSocketFd);
  posix_spawn_file_actions_adddup2(&actions, lifeline, kLifelineFd);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  // No signal is left blocked, and none comes from the daemon's terminal.
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSID);
  std::string path = ProgramPath("ptyd-screen");
  const std::array<char*, 2> argv = {path.data(), nullptr};
  const std::array<char*, 1> no_environment = {nullptr};
  pid_t pid = 0;
  const int error =
      posix_spawn(&pid, path.c_str(), &actions, &attributes, argv.data(), no_environment.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return ErrnoError(error, "cannot run " + path);
  return pid;
}

}  // namespace

void Undertaker::Collect(pid_t pid) {
  dying_.push_back(pid);
  if (!timer_) timer_ = loop_.After(kSweepDelay, [this] { Sweep(); });
}

void Undertaker::Sweep() {
  std::erase_if(dying_, [](pid_t pid) { return waitpid(pid, nullptr, WNOHANG) != 0; });
  timer_ = dying_.empty() ? nullptr : loop_.After(kSweepDelay, [this] { Sweep(); });
}

absl::StatusOr<std::unique_ptr<Process>> Process::Start(Loop& loop, Undertaker& undertaker,
                                                        OnReady on_ready) {
  PTYD_ASSIGN_OR_RETURN(SocketPair sockets, MakeSocketPair(SOCK_SEQPACKET));
  PTYD_RETURN_IF_ERROR(SetNonBlocking(sockets.ours.get()));
  PTYD_ASSIGN_OR_RETURN(Pipe lifeline, MakePipe());
  PTYD_RETURN_IF_ERROR(AsLimitIfExhausted(CheckFdReserve(lifeline.write_end.get())));
  PTYD_ASSIGN_OR_RETURN(const pid_t pid,
                        SpawnScreen(sockets.theirs.get(), lifeline.read_end.get()));
  std::unique_ptr<Process> process(
      new Process(undertaker, pid, std::move(sockets.ours), std::move(lifeline.write_end)));
  const auto on_events = [self = process.get(), on_ready = std::move(on_ready)](uint32_t) {
    if (std::exchange(self->wants_room_, false)) self->watch_->SetEvents(EPOLLIN);
    on_ready();
  };
  PTYD_ASSIGN_OR_RETURN(process->watch_, loop.Watch(process->socket_.get(), EPOLLIN, on_events));
  return process;
}

Process::Process(Undertaker& undertaker, pid_t pid, UniqueFd socket, UniqueFd lifeline)
    : undertaker_(undertaker),
      pid_(pid),
      socket_(std::move(socket)),
      lifeline_(std::move(lifeline)) {}

Process::~Process() {
  // This is refused once it has become nobody, but by then closing the lifeline kills it.
  kill(pid_, SIGKILL);
  undertaker_.Collect(pid_);
}

bool Process::Send(const Header& header, std::string_view payload) {
  if (wants_room_) return false;
  if (screen::Send(socket_.get(), header, payload)) return true;
  wants_room_ = true;
  watch_->SetEvents(EPOLLIN | EPOLLOUT);
  return false;
}

Duration Process::TakeCpuTime() {
  clockid_t clock = 0;
  timespec used{};
  if (clock_getcpuclockid(pid_, &clock) != 0 || clock_gettime(clock, &used) < 0) return {};
  const Duration total = std::chrono::seconds(used.tv_sec) + Duration(used.tv_nsec / 1000);
  return total - std::exchange(cpu_time_, total);
}

absl::StatusOr<std::optional<Message>> Process::Receive(PayloadBuffer& buffer) {
  errno = 0;
  const std::optional<Message> message = screen::Receive(socket_.get(), buffer);
  if (!message && errno != EAGAIN) return absl::UnavailableError("ptyd-screen ended");
  return message;
}

}  // namespace ptyd::screen
