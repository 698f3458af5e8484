#include "client/web/http/url.h"

#include <charconv>
#include <cstdint>
#include <utility>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/status.h"

namespace ptyd::web {
namespace {

std::pair<std::string, std::string> SplitOnce(absl::string_view text, char separator) {
  return absl::StrSplit(text, absl::MaxSplits(separator, 1));
}

std::string FormDecode(const std::string& text) {
  return PercentDecode(absl::StrReplaceAll(text, {{"+", " "}}));
}

}  // namespace

std::string PercentDecode(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    uint8_t byte = 0;
    const bool escape = text.size() >= 3 && text[0] == '%' &&
                        std::from_chars(&text[1], &text[2] + 1, byte, 16).ptr == &text[2] + 1;
    decoded += escape ? static_cast<char>(byte) : text[0];
    text.remove_prefix(escape ? 3 : 1);
  }
  return decoded;
}

Url ParseUrl(std::string_view target) {
  const auto [path, query] = SplitOnce(ToAbsl(target), '?');
  Url url;
  for (const absl::string_view segment : absl::StrSplit(path, '/', absl::SkipEmpty())) {
    url.path.push_back(PercentDecode(ToStd(segment)));
  }
  for (const absl::string_view parameter : absl::StrSplit(query, '&', absl::SkipEmpty())) {
    const auto [name, value] = SplitOnce(parameter, '=');
    url.query.emplace(FormDecode(name), FormDecode(value));
  }
  return url;
}

}  // namespace ptyd::web
