#include "ptyd/bridge.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <mutex>
#include <optional>
#include <thread>

#include "base/io.h"
#include "client/lib/connection/local.h"
#include "client/lib/connection/ssh.h"
#include "client/lib/connection/transport.h"
#include "client/lib/ssh_agent/agent_lender.h"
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

// The two directions have a thread each.
struct SharedLender {
  std::mutex mutex;
  client::AgentLender lender;
};

// Calls `forward` with each read's whole frames, until the input ends or that fails. `inspect` is
// given each message first, and can return another to take its place.
template <typename Message, typename Inspect, typename Forward>
void CopyFrames(int input, Inspect inspect, Forward forward) {
  BridgeBuffer buffer;
  FrameDecoder decoder;
  for (std::string_view bytes; !(bytes = ReadSome(input, buffer)).empty();) {
    decoder.Feed(bytes);
    std::string frames;
    absl::StatusOr<std::optional<std::string_view>> next;
    while ((next = decoder.Next()).ok() && next->has_value()) {
      Message message;
      if (!message.ParseFromArray((*next)->data(), static_cast<int>((*next)->size()))) return;
      const std::optional<Message> changed = inspect(message);
      if (!AppendFrame(changed ? *changed : message, frames).ok()) return;
    }
    if (!forward(frames) || !next.ok()) return;
  }
}

// Until the client goes, even if the daemon has gone before.
void CopyRequests(int socket, SharedLender& shared) {
  const auto inspect = [&](const wire::Request& request) {
    const std::lock_guard lock(shared.mutex);
    return shared.lender.OnRequest(request);
  };
  CopyFrames<wire::Request>(STDIN_FILENO, inspect, [socket](std::string_view frames) {
    WriteAll(socket, frames).IgnoreError();
    return true;
  });
}

// Whole frames only, so that one of our own can follow them.
void CopyReplies(int socket, SharedLender& shared) {
  const auto inspect = [&](const wire::Reply& reply) {
    const std::lock_guard lock(shared.mutex);
    shared.lender.OnReply(reply);
    return std::nullopt;
  };
  CopyFrames<wire::Reply>(socket, inspect, [](std::string_view frames) {
    return WriteAll(STDOUT_FILENO, frames).ok();
  });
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
  SharedLender lender;
  const std::jthread replies([&] {
    CopyReplies(socket, lender);
    shutdown(socket, SHUT_RDWR);
    if (!client_gone) AnnounceEnd();
  });
  CopyRequests(socket, lender);
  client_gone = true;
  shutdown(socket, SHUT_RDWR);
  return absl::OkStatus();
}

}  // namespace ptyd
