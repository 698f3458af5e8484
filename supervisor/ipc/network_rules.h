#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

namespace ptyd {

// What a sandbox without the host's network may reach. The lists are as the policy has them:
// host_list.h reads the hosts, and ip_address.h the ranges.
struct NetworkRules {
  std::vector<std::string> hosts;
  std::vector<std::string> denied_hosts;
  std::vector<std::string> private_addresses;
  // A connection to a host in neither list waits this long for a person's answer.
  bool ask = false;
  uint64_t ask_timeout_ms = 60'000;
  std::vector<uint16_t> host_ports;
  bool publish = false;
  // The host's HTTP proxy, by name or address. Empty: connect directly.
  std::string proxy_host;
  uint16_t proxy_port = 0;

  // Whether anything can cross the sandbox's edge.
  bool any() const { return !hosts.empty() || ask || !host_ports.empty() || publish; }

  static auto Fields(auto& m) {
    return std::tie(m.hosts, m.denied_hosts, m.private_addresses, m.ask, m.ask_timeout_ms,
                    m.host_ports, m.publish, m.proxy_host, m.proxy_port);
  }
  bool operator==(const NetworkRules&) const = default;
};

}  // namespace ptyd
