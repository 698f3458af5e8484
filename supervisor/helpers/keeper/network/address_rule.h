#pragma once

#include <span>

#include "supervisor/ipc/ip_address.h"

// Whoever owns an allowed name chooses its address, and could point it at the host itself, its LAN
// or a cloud's metadata service. So a name is connected only to an address that passes this rule.
namespace ptyd::network {

// Whether `address` is public, or in one of `permitted`. An IPv6 address that stands for an IPv4
// one, as under NAT64, is judged as that one.
bool MayConnectTo(const IpAddress& address, std::span<const AddressRange> permitted);

}  // namespace ptyd::network
