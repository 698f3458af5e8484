#include "client/web/http/listener.h"

#include <netinet/in.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <system_error>
#include <thread>

#include "absl/strings/str_cat.h"
#include "base/log.h"

namespace ptyd::web {
namespace {

// After a failed accept, which would fail again at once.
constexpr std::chrono::milliseconds kAcceptPause{100};

// A viewer takes about eight descriptors, so the usual 1,024 would not do. Commands inherit this
// limit, and some are slow under a huge one, so it goes no higher than is needed.
void RaiseFileLimit() {
  constexpr rlim_t kNeeded = 16 * kMaxConnections;
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= kNeeded) return;
  limit.rlim_cur = std::min(kNeeded, limit.rlim_max);
  setrlimit(RLIMIT_NOFILE, &limit);
}

void RefuseAsBusy(const UniqueFd& peer) {
  const std::string answer = absl::StrCat(
      "HTTP/1.1 503 Service Unavailable\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\n",
      "The limit of ", kMaxConnections, " connections is reached");
  send(peer.get(), answer.data(), answer.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  shutdown(peer.get(), SHUT_WR);
}

void StartServing(UniqueFd peer, const Handler& handler, std::atomic<size_t>& connections) try {
  ++connections;
  std::thread([peer = std::move(peer), &handler, &connections]() mutable {
    const absl::Status served = ServeHttp(std::move(peer), handler);
    if (!served.ok()) LogWarning(absl::StrCat("dropped a connection: ", served.message()));
    --connections;
  }).detach();
} catch (const std::system_error& error) {
  --connections;
  LogWarning(absl::StrCat("cannot start a thread: ", error.what()));
}

}  // namespace

absl::StatusOr<Listener> ListenOnLoopback(uint16_t port) {
  UniqueFd fd(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  // A restart must get the port that open pages are trying.
  const int reuse = 1;
  if (!fd || setsockopt(fd.get(), SOL_SOCKET, SO_REUSEADDR, &reuse, sizeof reuse) != 0 ||
      bind(fd.get(), generic, size) != 0 || listen(fd.get(), SOMAXCONN) != 0 ||
      getsockname(fd.get(), generic, &size) != 0) {
    const int error = errno;
    return ErrnoError(error, absl::StrCat("cannot listen on 127.0.0.1:", port));
  }
  return Listener{std::move(fd), ntohs(address.sin_port)};
}

void ServeForever(const Listener& listener, const Handler& handler) {
  RaiseFileLimit();
  std::atomic<size_t> connections = 0;
  while (true) {
    UniqueFd peer(accept4(listener.socket.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!peer) {
      LogWarning(ToStd(ErrnoError(errno, "accept").message()));
      std::this_thread::sleep_for(kAcceptPause);
    } else if (connections >= kMaxConnections) {
      RefuseAsBusy(peer);
    } else {
      StartServing(std::move(peer), handler, connections);
    }
  }
}

}  // namespace ptyd::web
