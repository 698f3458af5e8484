#include "supervisor/helpers/keeper/network/sockets.h"

#include <netinet/tcp.h>
#include <sched.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstring>

namespace ptyd::network {
namespace {

// Our listeners are on loopback, which has no congestion. Where the host's algorithm is BBR, its
// pacing timers would cost a third of the rate. Every user may choose Reno, which does not pace.
void StopPacing(int socket) {
  constexpr std::string_view kReno = "reno";
  setsockopt(socket, IPPROTO_TCP, TCP_CONGESTION, kReno.data(), kReno.size());
}

constexpr size_t kMappedIpv4At = 12;

struct SocketErrand {
  int init;
  int family;
  int type;
  int protocol;
  int socket = -1;
  int error = ECHILD;
};

int RunSocketErrand(void* argument) {
  SocketErrand& errand = *static_cast<SocketErrand*>(argument);
  if (errand.init < 0 || setns(errand.init, CLONE_NEWUSER | CLONE_NEWNET) == 0)
    errand.socket = socket(errand.family, errand.type, errand.protocol);
  errand.error = errno;
  return 0;
}

}  // namespace

// Nothing can leave a user namespace, so a child enters it. As after vfork it shares our memory,
// and it shares our descriptors too, so its socket is ours.
absl::StatusOr<UniqueFd> Side::Socket(int family, int type, int protocol) const {
  SocketErrand errand{init_, family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, protocol};
  if (init_ < 0) {
    RunSocketErrand(&errand);
  } else {
    alignas(std::max_align_t) std::array<char, 32 * 1024> stack;
    const pid_t child = clone(RunSocketErrand, stack.data() + stack.size(),
                              CLONE_VM | CLONE_VFORK | CLONE_FILES, &errand);
    if (child < 0) return ErrnoError(errno, "start a process");
    waitpid(child, nullptr, __WALL);
  }
  if (errand.socket < 0) return ErrnoError(errand.error, "make a socket");
  return UniqueFd(errand.socket);
}

absl::StatusOr<UniqueFd> Side::Serve(int type, const IpAddress& address, uint16_t port) const {
  const SocketAddress place(address, port);
  PTYD_ASSIGN_OR_RETURN(UniqueFd socket, Socket(place.family(), type));
  const bool stream = type == SOCK_STREAM;
  if (stream) StopPacing(socket.get());
  if ((stream && !SetOption(socket.get(), SOL_SOCKET, SO_REUSEADDR, 1)) ||
      bind(socket.get(), place.get(), place.size()) < 0 ||
      (stream && listen(socket.get(), SOMAXCONN) < 0)) {
    return ErrnoError(errno, "listen on " + FormatIpAddress(address) + ":" + std::to_string(port));
  }
  return socket;
}

SocketAddress::SocketAddress(const IpAddress& address, uint16_t port) {
  if (IsIpv4(address)) {
    address_.v4 = {.sin_family = AF_INET, .sin_port = htons(port)};
    std::memcpy(&address_.v4.sin_addr, &address[kMappedIpv4At], sizeof(in_addr));
  } else {
    address_.v6 = {.sin6_family = AF_INET6, .sin6_port = htons(port)};
    std::memcpy(&address_.v6.sin6_addr, address.data(), sizeof(in6_addr));
  }
}

SocketAddress::SocketAddress(const sockaddr& address) {
  address_.any.sa_family = address.sa_family;
  std::memcpy(&address_, &address, size());
}

SocketAddress SocketAddress::Of(int socket) {
  SocketAddress own;
  socklen_t size = sizeof own.address_;
  getsockname(socket, &own.address_.any, &size);
  return own;
}

IpAddress SocketAddress::ip() const {
  if (family() == AF_INET) return Ipv4Address(ipv4());
  IpAddress address{};
  std::memcpy(address.data(), &address_.v6.sin6_addr, address.size());
  return address;
}

IpAddress Ipv4Address(uint32_t address) {
  IpAddress mapped{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
  const uint32_t big_endian = htonl(address);
  std::memcpy(&mapped[kMappedIpv4At], &big_endian, sizeof big_endian);
  return mapped;
}

bool SetOption(int socket, int level, int name, int value) {
  return setsockopt(socket, level, name, &value, sizeof value) == 0;
}

}  // namespace ptyd::network
