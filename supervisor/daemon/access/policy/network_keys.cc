#include "supervisor/daemon/access/policy/network_keys.h"

#include <chrono>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "supervisor/ipc/host_list.h"
#include "supervisor/ipc/ip_address.h"

namespace ptyd {
namespace {

constexpr size_t kMaxHostPorts = 64;

std::optional<std::string> CheckAddressRange(std::string_view text) {
  if (ParseAddressRange(text)) return std::nullopt;
  return R"(is not a range of addresses, such as "10.1.0.0/16" or "fd00::/8")";
}

std::optional<std::string> CheckUnlisted(std::string_view text) {
  if (text == "deny" || text == "ask") return std::nullopt;
  return R"(must be "deny" or "ask"; to allow every host, set network = true)";
}

// "http://HOST:PORT", where HOST can be an address.
std::optional<Destination> ParseProxy(std::string_view text) {
  constexpr std::string_view kScheme = "http://";
  if (!text.starts_with(kScheme)) return std::nullopt;
  text.remove_prefix(kScheme.size());
  if (text.ends_with('/')) text.remove_suffix(1);
  const size_t colon = text.rfind(':');
  const std::optional<uint16_t> port = ParsePort(text.substr(colon + 1));
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (!port || (!CanonicalHostName(host) && !ParseIpAddress(host))) return std::nullopt;
  return Destination{std::string(host), *port};
}

// The message does not quote the value, which may hold a password.
void ReadProxy(TomlTable& table, NetworkRules& rules) {
  const std::optional<std::string> text = table.Text("proxy", nullptr);
  if (!text) return;
  if (const std::optional<Destination> proxy = ParseProxy(*text)) {
    rules.proxy_host = proxy->host;
    rules.proxy_port = proxy->port;
  } else if (text->find('@') != std::string::npos) {
    table.Reject("proxy", "cannot hold a password, since every user can read the policy");
  } else {
    table.Reject("proxy", R"(must be "http://HOST:PORT")");
  }
}

}  // namespace

void ReadNetworkKeys(TomlTable& table, SandboxRules& sandbox) {
  NetworkRules& rules = sandbox.reach;
  const std::vector<std::string> none;
  rules.hosts = table.List("hosts", CheckHostEntry).value_or(none);
  rules.denied_hosts = table.List("denied_hosts", CheckHostEntry).value_or(none);
  rules.private_addresses = table.List("private_addresses", CheckAddressRange).value_or(none);
  rules.ask = table.Text("unlisted", CheckUnlisted) == "ask";
  if (const auto time = table.Time("ask_timeout", std::chrono::hours(1)))
    rules.ask_timeout_ms = static_cast<uint64_t>(time->count());
  const std::set<uint64_t> ports = table.Numbers("host_ports", 1, UINT16_MAX);
  if (ports.size() > kMaxHostPorts) table.Reject("host_ports", "has more than 64 ports");
  rules.host_ports.assign(ports.begin(), ports.end());
  rules.publish = table.Flag("publish").value_or(false);
  ReadProxy(table, rules);
  if (sandbox.network && rules != NetworkRules()) {
    table.Reject("network",
                 "is true, which gives the host's whole network, so the rules for hosts and ports "
                 "would not hold; remove it, or them");
  }
}

}  // namespace ptyd
