#include "supervisor/ipc/host_name.h"

#include <algorithm>
#include <charconv>

namespace ptyd {
namespace {

constexpr size_t kMaxDnsLabelBytes = 63;

bool IsLowerLetter(char c) { return c >= 'a' && c <= 'z'; }

bool IsDnsLabel(std::string_view label) {
  const auto fits = [](char c) {
    return IsLowerLetter(c) || (c >= '0' && c <= '9') || c == '-' || c == '_';
  };
  return !label.empty() && label.size() <= kMaxDnsLabelBytes && std::ranges::all_of(label, fits);
}

bool LooksLikeAddress(std::string_view text) {
  return text.starts_with('[') || std::ranges::count(text, ':') > 1 ||
         (!text.empty() && text.find_first_not_of("0123456789.:/") == std::string_view::npos);
}

}  // namespace

std::optional<std::string> CanonicalHostName(std::string_view text) {
  if (text.ends_with('.')) text.remove_suffix(1);
  if (text.size() > kMaxHostNameBytes) return std::nullopt;
  std::string name(text);
  for (char& c : name) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  std::string_view rest = name;
  for (size_t dot = 0; (dot = rest.find('.')) != std::string_view::npos;) {
    if (!IsDnsLabel(rest.substr(0, dot))) return std::nullopt;
    rest.remove_prefix(dot + 1);
  }
  if (!IsDnsLabel(rest) || !IsLowerLetter(rest.front())) return std::nullopt;
  return name;
}

std::optional<uint16_t> ParsePort(std::string_view text) {
  uint16_t port = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), port);
  if (error != std::errc() || end != text.end() || port == 0) return std::nullopt;
  return port;
}

std::optional<Destination> ParseDestination(std::string_view text) {
  const size_t colon = text.find(':');
  const std::optional<std::string> host = CanonicalHostName(text.substr(0, colon));
  if (!host) return std::nullopt;
  if (colon == std::string_view::npos) return Destination{*host};
  const std::optional<uint16_t> port = ParsePort(text.substr(colon + 1));
  if (!port) return std::nullopt;
  return Destination{*host, *port};
}

std::string WhyNoDestination(std::string_view text) {
  if (text.starts_with('@') || text.starts_with('*'))
    return R"(stands for several hosts; name one, such as "example.org")";
  const size_t scheme_end = text.find("://");
  std::string_view host = text.substr(scheme_end == std::string_view::npos ? 0 : scheme_end + 3);
  host = host.substr(0, host.find_first_of("/?#"));
  host.remove_prefix(host.find('@') + 1);
  if (LooksLikeAddress(host)) return "is an address, and a sandbox reaches hosts only by name";
  if (host != text && ParseDestination(host))
    return "is a URL; write only its host: \"" + std::string(host) + "\"";
  if (std::ranges::any_of(text, [](unsigned char c) { return c > 0x7f; }))
    return "is not ASCII; write an international name in its xn-- form";
  if (text.find(':') != std::string_view::npos && CanonicalHostName(text.substr(0, text.find(':'))))
    return "must have a port from 1 to 65535 after its colon";
  return R"(is not a host, such as "example.org" or "example.org:22")";
}

}  // namespace ptyd
