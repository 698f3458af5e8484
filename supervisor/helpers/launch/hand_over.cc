#include "supervisor/helpers/launch/hand_over.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "supervisor/helpers/launch/report.h"
#include "supervisor/ipc/launch_messages.h"

namespace ptyd {
namespace {

// If the manager has ignored the hand-over, this is the session's result. So it is not 0.
constexpr int kLauncherStatus = 125;

UniqueFd ConnectToManager(UniqueFd first_output) {
  const char* path = std::getenv("NOTIFY_SOCKET");
  if (path == nullptr) return first_output;
  sockaddr_un address{.sun_family = AF_UNIX};
  std::string_view(path).copy(address.sun_path, sizeof(address.sun_path) - 1);
  UniqueFd manager(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  RequireForSandbox(connect(manager.get(), reinterpret_cast<sockaddr*>(&address), sizeof(address)),
                    "reach systemd at", path);
  return manager;
}

struct PipeEnds {
  PipeEnds() {
    std::array<int, 2> fds{};
    RequireForSandbox(pipe2(fds.data(), O_CLOEXEC), "make a pipe");
    from.Reset(fds[0]);
    to.Reset(fds[1]);
  }

  // False if all the other writers closed the pipe instead.
  bool AwaitByte() {
    to.Reset();
    char byte = 0;
    return read(from.get(), &byte, 1) == 1;
  }

  UniqueFd from;
  UniqueFd to;
};

}  // namespace

HandOver::HandOver(UniqueFd first_output)
    : manager_(ConnectToManager(std::move(first_output)), ipc::Blocking::kYes) {}

void HandOver::ContinueInChild(pid_t shared_init) const {
  PipeEnds go;
  const pid_t child = RequireForSandbox(
      syscall(SYS_clone, CLONE_PARENT | SIGCHLD, nullptr, nullptr, nullptr, nullptr),
      "start a process");
  if (child != 0) Announce(child, shared_init, go.to.get());
  if (!go.AwaitByte()) _exit(kLauncherStatus);
}

void HandOver::Announce(pid_t child, pid_t shared_init, int go) const {
  std::array<char, kMaxHandOverBytes> message{};
  std::snprintf(message.data(), message.size(), kHandOverFormat, child, shared_init);
  // The manager closes the barrier's descriptor once it has dealt with all earlier messages.
  PipeEnds barrier;
  const bool sent = manager_.SendPacket(message.data()) &&
                    manager_.SendPacket("BARRIER=1", {}, std::array{barrier.to.get()});
  RequireForSandbox(sent ? 0 : -1, "hand the command over");
  barrier.AwaitByte();
  RequireForSandbox(write(go, "!", 1), "hand the command over");
  _exit(kLauncherStatus);
}

}  // namespace ptyd
