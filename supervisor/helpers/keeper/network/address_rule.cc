#include "supervisor/helpers/keeper/network/address_rule.h"

#include <algorithm>
#include <string_view>

namespace ptyd::network {
namespace {

// IANA's special-purpose ranges that are not globally reachable.
constexpr std::string_view kNotPublic[] = {
    "0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12",
    "192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24", "192.168.0.0/16", "198.18.0.0/15",
    "198.51.100.0/24", "203.0.113.0/24",
    // Multicast, reserved and broadcast.
    "224.0.0.0/3",
    // Azure's agent service, which looks public and is not.
    "168.63.129.16",
    // These have Teredo and 6to4, which lead to any IPv4 address.
    "2001::/23", "2002::/16", "2001:db8::/32", "3fff::/20"};

constexpr std::string_view kGlobalUnicast = "2000::/3";
constexpr std::string_view kNat64 = "64:ff9b::/96";

bool IsIn(std::string_view range, const IpAddress& address) {
  return ParseAddressRange(range).value().Contains(address);
}

IpAddress WithoutNat64(IpAddress address) {
  if (IsIn(kNat64, address)) std::copy_n(ParseIpAddress("0.0.0.0")->begin(), 12, address.begin());
  return address;
}

bool IsPublic(const IpAddress& address) {
  return (IsIpv4(address) || IsIn(kGlobalUnicast, address)) &&
         std::ranges::none_of(kNotPublic, [&](auto range) { return IsIn(range, address); });
}

}  // namespace

std::string_view FaultOfAddress(const IpAddress& address, std::span<const AddressRange> permitted,
                                std::span<const IpAddress> own) {
  const IpAddress meant = WithoutNat64(address);
  if (std::ranges::any_of(permitted, [&](const auto& range) { return range.Contains(meant); }))
    return "";
  if (!IsPublic(meant)) return "is not public";
  return std::ranges::count(own, meant) > 0 ? "is this host's own" : "";
}

}  // namespace ptyd::network
