#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <thread>

#include "base/io.h"
#include "client/lib/local.h"
#include "client/lib/ssh.h"
#include "proto/frame.h"
#include "proto/limits.h"
#include "proto/ptyd.pb.h"

namespace ptyd::client {
namespace {

absl::Status SendGreeting() {
  const Surroundings own = OwnSurroundings();
  wire::Spawn login;
  login.set_cwd(own.cwd);
  login.mutable_env()->Assign(own.env.begin(), own.env.end());
  login.set_umask(own.umask);
  std::string greeting(kBridgeMarker);
  PTYD_RETURN_IF_ERROR(AppendFrame(login, greeting));
  return WriteAll(STDOUT_FILENO, greeting);
}

// Until either end closes, or `socket` hangs up while `from` has nothing.
void CopyBytes(int from, int to, int socket) {
  std::array<char, 64 * kKiB> buffer;
  std::array<pollfd, 2> fds{{{.fd = from, .events = POLLIN}, {.fd = socket}}};
  while (TEMP_FAILURE_RETRY(poll(fds.data(), fds.size(), -1)) > 0 && fds[0].revents != 0) {
    const ssize_t count = read(from, buffer.data(), buffer.size());
    if (count < 0 && errno == EAGAIN) continue;
    if (count <= 0 || !WriteAll(to, {buffer.data(), static_cast<size_t>(count)}).ok()) return;
  }
}

}  // namespace

absl::Status ServeBridge(const Endpoint& endpoint) {
  PTYD_ASSIGN_OR_RETURN(const UniqueFd connection, ConnectLocal(endpoint));
  PTYD_RETURN_IF_ERROR(SendGreeting());
  const int socket = connection.get();
  const auto copy = [socket](int from, int to) {
    CopyBytes(from, to, socket);
    shutdown(socket, SHUT_RDWR);
  };
  const std::jthread requests(copy, STDIN_FILENO, socket);
  copy(socket, STDOUT_FILENO);
  return absl::OkStatus();
}

}  // namespace ptyd::client
