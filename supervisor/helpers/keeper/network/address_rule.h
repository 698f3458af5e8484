#pragma once

#include <span>
#include <string_view>

#include "supervisor/ipc/ip_address.h"

// Whoever owns an allowed name chooses its address, and could point it at the host itself, its LAN
// or a cloud's metadata service. So a name is connected only to an address that passes this rule.
namespace ptyd::network {

// Why `address` may not be connected, as in "is not public". Empty if it is in one of `permitted`,
// or is public and not among the host's `own`: a firewall lets the host reach more of itself than
// it lets the world. An IPv6 address that stands for an IPv4 one, as under NAT64, is judged as
// that.
std::string_view FaultOfAddress(const IpAddress& address, std::span<const AddressRange> permitted,
                                std::span<const IpAddress> own);

}  // namespace ptyd::network
