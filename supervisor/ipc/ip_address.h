#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// IP addresses and ranges of them. An IPv4 address is held in its mapped form, ::ffff:a.b.c.d, so
// that it is the same address however it was written.
namespace ptyd {

using IpAddress = std::array<uint8_t, 16>;

std::optional<IpAddress> ParseIpAddress(std::string_view text);
std::string FormatIpAddress(const IpAddress& address);
bool IsIpv4(const IpAddress& address);

struct AddressRange {
  IpAddress first{};
  // Of 128.
  unsigned bits = 0;

  bool Contains(const IpAddress& address) const;
};

// "10.1.0.0/16", "fd00::/8", or one address.
std::optional<AddressRange> ParseAddressRange(std::string_view text);

}  // namespace ptyd
