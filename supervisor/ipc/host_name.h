#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// The names of hosts, in the one form in which they are compared: lower case, with no final dot.
namespace ptyd {

inline constexpr size_t kMaxHostNameBytes = 253;

// Unset unless `text` is labels of ASCII letters, digits, "-" and "_". The last must start with a
// letter, so that nothing that a resolver would take for an address is a name.
std::optional<std::string> CanonicalHostName(std::string_view text);

// 1 to 65535, in decimal.
std::optional<uint16_t> ParsePort(std::string_view text);

struct Destination {
  // Canonical.
  std::string host;
  // 0 if none was given.
  uint16_t port = 0;

  std::string ToString() const { return port == 0 ? host : host + ":" + std::to_string(port); }
  bool operator==(const Destination&) const = default;
};

// "HOST" or "HOST:PORT".
std::optional<Destination> ParseDestination(std::string_view text);

// For a `text` that ParseDestination refuses: what to write instead, as the rest of a sentence that
// starts with the text.
std::string WhyNoDestination(std::string_view text);

}  // namespace ptyd
