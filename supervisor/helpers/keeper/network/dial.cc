#include "supervisor/helpers/keeper/network/dial.h"

#include <ifaddrs.h>
#include <netdb.h>
#include <poll.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "supervisor/helpers/keeper/network/address_rule.h"

namespace ptyd::network {
namespace {

using Addresses = std::vector<SocketAddress>;

constexpr std::chrono::seconds kDialTime{30};
// RFC 8305: the next address is tried after this long, while the earlier ones still may answer.
constexpr std::chrono::milliseconds kNextAttemptDelay{250};
constexpr size_t kMaxAttempts = 6;
constexpr size_t kMaxProxyReplyBytes = 16 * 1024;

absl::StatusOr<Addresses> ResolveName(const std::string& host, uint16_t port) {
  const addrinfo wanted{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  const int error = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &wanted, &first);
  if (error != 0) return absl::NotFoundError("cannot look up " + host + ": " + gai_strerror(error));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, freeaddrinfo);
  Addresses addresses;
  for (const addrinfo* one = first; one != nullptr; one = one->ai_next)
    addresses.emplace_back(*one->ai_addr);
  return addresses;
}

// They change with the network, so they are read for each connection.
absl::StatusOr<std::vector<IpAddress>> OwnAddresses() {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) return ErrnoError(errno, "cannot list this host's addresses");
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, freeifaddrs);
  std::vector<IpAddress> own;
  for (const ifaddrs* one = first; one != nullptr; one = one->ifa_next) {
    const int family = one->ifa_addr == nullptr ? AF_UNSPEC : one->ifa_addr->sa_family;
    if (family == AF_INET || family == AF_INET6) own.push_back(SocketAddress(*one->ifa_addr).ip());
  }
  return own;
}

// The resolver has put the likeliest first. The families then take turns, as one may be broken.
Addresses InOrderOfTrial(Addresses addresses) {
  for (auto next = addresses.begin(); next != addresses.end() && next + 1 != addresses.end();) {
    const int family = (next++)->family();
    const auto other = std::find_if(next, addresses.end(),
                                    [family](const auto& one) { return one.family() != family; });
    if (other != addresses.end()) std::rotate(next, other, other + 1);
  }
  if (addresses.size() > kMaxAttempts)
    addresses.erase(addresses.begin() + kMaxAttempts, addresses.end());
  return addresses;
}

int MillisecondsUntil(TimePoint time) {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(time - MonotonicNow());
  return static_cast<int>(std::max<int64_t>(left.count(), 0));
}

// Connections to several addresses of one host, of which the first to succeed is kept.
class Race {
 public:
  explicit Race(const Side& side) : side_(side) {}

  Dialed Run(const Addresses& addresses, TimePoint deadline) {
    for (const SocketAddress& address : addresses) {
      if (Begin(address)) Wait(std::min(deadline, MonotonicNow() + kNextAttemptDelay));
      if (result_.socket) break;
    }
    while (!result_.socket && !attempts_.empty()) {
      if (MonotonicNow() >= deadline) return {.text = attempts_[0].text + " does not answer"};
      Wait(deadline);
    }
    return std::move(result_);
  }

 private:
  bool Begin(const SocketAddress& address) {
    const std::string text = FormatIpAddress(address.ip());
    absl::StatusOr<UniqueFd> socket = side_.Socket(address.family(), SOCK_STREAM);
    if (socket.ok() &&
        (connect(socket->get(), address.get(), address.size()) == 0 || errno == EINPROGRESS)) {
      attempts_.push_back({*std::move(socket), text});
      return true;
    }
    NoteFailure(text, socket.ok() ? errno : ErrnoOf(socket.status()));
    return false;
  }

  void Wait(TimePoint until) {
    std::vector<pollfd> fds;
    for (const Dialed& attempt : attempts_) fds.push_back({attempt.socket.get(), POLLOUT});
    if (poll(fds.data(), fds.size(), MillisecondsUntil(until)) <= 0) return;
    const auto ready = std::ranges::find_if(fds, [](pollfd fd) { return fd.revents != 0; });
    const auto attempt = attempts_.begin() + (ready - fds.begin());
    int error = 0;
    socklen_t size = sizeof error;
    getsockopt(ready->fd, SOL_SOCKET, SO_ERROR, &error, &size);
    if (error == 0) {
      result_ = {std::move(attempt->socket), "at " + attempt->text};
    } else {
      NoteFailure(attempt->text, error);
    }
    attempts_.erase(attempt);
  }

  void NoteFailure(const std::string& address, int error) {
    if (result_.text.empty()) result_.text = address + ": " + strerrordesc_np(error);
  }

  const Side& side_;
  std::vector<Dialed> attempts_;
  Dialed result_;
};

// Byte by byte, since what follows it is the host's own.
std::string ReadProxyReply(int socket, TimePoint deadline) {
  std::string reply;
  while (!reply.ends_with("\n\r\n") && !reply.ends_with("\n\n")) {
    pollfd readable{socket, POLLIN};
    char byte = 0;
    if (reply.size() == kMaxProxyReplyBytes ||
        poll(&readable, 1, MillisecondsUntil(deadline)) <= 0 || recv(socket, &byte, 1, 0) != 1) {
      return "";
    }
    reply += byte;
  }
  return reply;
}

Dialed DialThroughProxy(const Destination& destination, const NetworkRules& rules,
                        TimePoint deadline) {
  const absl::StatusOr<Addresses> addresses = ResolveName(rules.proxy_host, rules.proxy_port);
  if (!addresses.ok()) return {.text = "the proxy: " + std::string(addresses.status().message())};
  Dialed proxy = Race(Side::Outside()).Run(InOrderOfTrial(*addresses), deadline);
  if (!proxy.socket) return {.text = "the proxy: " + proxy.text};
  const std::string target = destination.ToString();
  const std::string request = "CONNECT " + target + " HTTP/1.1\r\nHost: " + target + "\r\n\r\n";
  send(proxy.socket.get(), request.data(), request.size(), MSG_NOSIGNAL);
  const std::string reply = ReadProxyReply(proxy.socket.get(), deadline);
  if (reply.empty()) return {.text = "the proxy did not answer"};
  if (reply.starts_with("HTTP/1.0 2") || reply.starts_with("HTTP/1.1 2"))
    return {std::move(proxy.socket), "through the proxy " + proxy.text};
  return {.text = "the proxy said " +
                  reply.substr(0, std::min<size_t>(reply.find_first_of("\r\n"), 100))};
}

}  // namespace

Dialed DialHost(const Destination& destination, const NetworkRules& rules) {
  const TimePoint deadline = MonotonicNow() + kDialTime;
  std::vector<AddressRange> permitted;
  for (const std::string& text : rules.private_addresses) {
    if (const auto range = ParseAddressRange(text)) permitted.push_back(*range);
  }
  absl::StatusOr<Addresses> addresses = ResolveName(destination.host, destination.port);
  if (addresses.ok()) {
    const absl::StatusOr<std::vector<IpAddress>> own = OwnAddresses();
    if (!own.ok()) return {.text = std::string(own.status().message())};
    const auto fault = [&](const IpAddress& one) { return FaultOfAddress(one, permitted, *own); };
    const IpAddress first = addresses->front().ip();
    std::erase_if(*addresses, [&](const auto& one) { return !fault(one.ip()).empty(); });
    if (addresses->empty()) {
      return {.text = "its address " + FormatIpAddress(first) + " " + std::string(fault(first)),
              .not_public = true};
    }
  }
  if (!rules.proxy_host.empty()) return DialThroughProxy(destination, rules, deadline);
  if (!addresses.ok()) return {.text = std::string(addresses.status().message())};
  return Race(Side::Outside()).Run(InOrderOfTrial(*std::move(addresses)), deadline);
}

Dialed DialLoopback(const Side& side, uint16_t port) {
  return Race(side).Run({{Ipv4Address(INADDR_LOOPBACK), port}, {kIpv6Loopback, port}},
                        MonotonicNow() + kDialTime);
}

}  // namespace ptyd::network
