#include "supervisor/ipc/ip_address.h"

#include <arpa/inet.h>

#include <algorithm>
#include <charconv>

namespace ptyd {
namespace {

constexpr AddressRange kMappedIpv4{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff}, 96};
constexpr size_t kIpv4At = 12;

}  // namespace

std::optional<IpAddress> ParseIpAddress(std::string_view text) {
  const std::string terminated(text);
  IpAddress address = kMappedIpv4.first;
  if (inet_pton(AF_INET, terminated.c_str(), &address[kIpv4At]) == 1) return address;
  if (inet_pton(AF_INET6, terminated.c_str(), address.data()) == 1) return address;
  return std::nullopt;
}

std::string FormatIpAddress(const IpAddress& address) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return IsIpv4(address) ? inet_ntop(AF_INET, &address[kIpv4At], text.data(), text.size())
                         : inet_ntop(AF_INET6, address.data(), text.data(), text.size());
}

bool IsIpv4(const IpAddress& address) { return kMappedIpv4.Contains(address); }

bool AddressRange::Contains(const IpAddress& address) const {
  const size_t whole = bits / 8;
  if (!std::equal(first.begin(), first.begin() + whole, address.begin())) return false;
  return bits % 8 == 0 || (first[whole] ^ address[whole]) >> (8 - bits % 8) == 0;
}

std::optional<AddressRange> ParseAddressRange(std::string_view text) {
  const size_t slash = text.find('/');
  const std::optional<IpAddress> first = ParseIpAddress(text.substr(0, slash));
  if (!first) return std::nullopt;
  if (slash == std::string_view::npos) return AddressRange{*first, 128};
  const unsigned implied = text.find(':') == std::string_view::npos ? kMappedIpv4.bits : 0;
  unsigned bits = 0;
  const auto [end, error] = std::from_chars(text.begin() + slash + 1, text.end(), bits);
  if (error != std::errc() || end != text.end() || bits > 128 - implied) return std::nullopt;
  return AddressRange{*first, implied + bits};
}

}  // namespace ptyd
