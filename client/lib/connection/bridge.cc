#include "ptyd/bridge.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <thread>

#include "base/io.h"
#include "client/lib/connection/local.h"
#include "client/lib/connection/ssh.h"
#include "client/lib/connection/transport.h"
#include "proto/errors.h"
#include "proto/frame.h"
#include "proto/limits.h"
#include "proto/ptyd.pb.h"

namespace ptyd {
namespace {

using BridgeBuffer = std::array<char, 64 * kKiB>;

absl::Status SendGreeting() {
  const Surroundings own = client::OwnSurroundings();
  wire::Spawn login;
  login.set_cwd(own.cwd);
  login.mutable_env()->Assign(own.env.begin(), own.env.end());
  login.set_umask(own.umask);
  std::string greeting(client::kBridgeMarker);
  PTYD_RETURN_IF_ERROR(AppendFrame(login, greeting));
  return WriteAll(STDOUT_FILENO, greeting);
}

// Empty at the end, or after an error.
std::string_view ReadSome(int fd, BridgeBuffer& buffer) {
  while (true) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(fd, buffer.data(), buffer.size()));
    if (count >= 0) return {buffer.data(), static_cast<size_t>(count)};
    if (errno != EAGAIN) return {};
    pollfd readable{.fd = fd, .events = POLLIN};
    poll(&readable, 1, -1);
  }
}

// Until the client goes, even if the daemon has gone before.
void CopyRequests(int socket) {
  BridgeBuffer buffer;
  for (std::string_view bytes; !(bytes = ReadSome(STDIN_FILENO, buffer)).empty();) {
    WriteAll(socket, bytes).IgnoreError();
  }
}

// Whole frames only, so that one of our own can follow them.
void CopyReplies(int socket) {
  BridgeBuffer buffer;
  FrameDecoder decoder;
  std::string unsent;
  for (std::string_view bytes; !(bytes = ReadSome(socket, buffer)).empty();) {
    unsent += bytes;
    decoder.Feed(bytes);
    while (decoder.Next().value_or(std::nullopt)) continue;
    const size_t whole = unsent.size() - decoder.buffered();
    if (!WriteAll(STDOUT_FILENO, std::string_view(unsent).substr(0, whole)).ok()) return;
    unsent.erase(0, whole);
  }
}

// Closing our output is not enough: ssh passes that on only in some set-ups, until we exit.
void AnnounceEnd() {
  wire::Reply reply;
  *reply.mutable_error() = ToWire(client::ConnectionEnded(ECONNRESET));
  std::string frame;
  if (AppendFrame(reply, frame).ok()) WriteAll(STDOUT_FILENO, frame).IgnoreError();
  close(STDOUT_FILENO);
  close(STDERR_FILENO);
}

}  // namespace

absl::Status ServeBridge(const Endpoint& endpoint) {
  PTYD_ASSIGN_OR_RETURN(const UniqueFd connection, client::ConnectLocal(endpoint));
  PTYD_RETURN_IF_ERROR(SendGreeting());
  std::signal(SIGPIPE, SIG_IGN);
  const int socket = connection.get();
  std::atomic<bool> client_gone = false;
  const std::jthread replies([&] {
    CopyReplies(socket);
    shutdown(socket, SHUT_RDWR);
    if (!client_gone) AnnounceEnd();
  });
  CopyRequests(socket);
  client_gone = true;
  shutdown(socket, SHUT_RDWR);
  return absl::OkStatus();
}

}  // namespace ptyd
