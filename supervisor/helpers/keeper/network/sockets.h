#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <cstdint>

#include "base/status.h"
#include "base/unique_fd.h"
#include "supervisor/ipc/ip_address.h"

namespace ptyd::network {

// One side of a sandbox's edge: the host's network, or the sandbox's own.
//
// A socket belongs for good to the network in which it was made. So the keeper needs to enter the
// sandbox's only to make one, and can then use it from outside, with every right of the owner of
// the sandbox's user namespace.
class Side {
 public:
  static Side Outside() { return Side(-1); }
  // `init` is a pidfd, and must stay open.
  static Side Inside(int init) { return Side(init); }

  // Non-blocking and close-on-exec. Any thread may call it.
  absl::StatusOr<UniqueFd> Socket(int family, int type, int protocol = 0) const;
  // A bound socket, which listens if it is a stream.
  absl::StatusOr<UniqueFd> Serve(int type, const IpAddress& address, uint16_t port) const;

 private:
  explicit Side(int init) : init_(init) {}

  int init_;
};

class SocketAddress {
 public:
  SocketAddress(const IpAddress& address, uint16_t port);
  // AF_INET or AF_INET6.
  explicit SocketAddress(const sockaddr& address);
  // The socket's own end.
  static SocketAddress Of(int socket);

  const sockaddr* get() const { return &address_.any; }
  socklen_t size() const { return family() == AF_INET ? sizeof address_.v4 : sizeof address_.v6; }
  int family() const { return address_.any.sa_family; }
  IpAddress ip() const;
  // For AF_INET, in host byte order.
  uint32_t ipv4() const { return ntohl(address_.v4.sin_addr.s_addr); }
  uint16_t port() const {
    return ntohs(family() == AF_INET ? address_.v4.sin_port : address_.v6.sin6_port);
  }

 private:
  SocketAddress() = default;

  union {
    sockaddr_in6 v6;
    sockaddr_in v4;
    sockaddr any;
  } address_{};
};

// From host byte order.
IpAddress Ipv4Address(uint32_t address);
inline constexpr IpAddress kIpv6Loopback{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1};

bool SetOption(int socket, int level, int name, int value);

}  // namespace ptyd::network
