#include "client/tools/escapes.h"

#include <charconv>
#include <cstdint>
#include <optional>

#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "client/tools/errors.h"

namespace ptyd::tools {
namespace {

// Takes `prefix` and so many hex digits from the front of `text`, if they are there.
std::optional<uint32_t> TakeHex(std::string_view& text, std::string_view prefix, size_t digits) {
  if (!text.starts_with(prefix) || text.size() < prefix.size() + digits) return std::nullopt;
  const char* begin = text.data() + prefix.size();
  uint32_t value = 0;
  if (std::from_chars(begin, begin + digits, value, 16).ptr != begin + digits) return std::nullopt;
  text.remove_prefix(prefix.size() + digits);
  return value;
}

bool IsHighSurrogate(uint32_t unit) { return unit >= 0xd800 && unit < 0xdc00; }
bool IsLowSurrogate(uint32_t unit) { return unit >= 0xdc00 && unit < 0xe000; }

// The character that starts with the UTF-16 `unit`. A pair takes its second half from `rest`.
absl::StatusOr<std::string> TakeCharacter(uint32_t unit, std::string_view& rest) {
  uint32_t code_point = unit;
  if (IsHighSurrogate(unit)) {
    const uint32_t low = TakeHex(rest, "\\u", 4).value_or(0);
    if (IsLowSurrogate(low)) code_point = 0x10000 + ((unit - 0xd800) << 10) + (low - 0xdc00);
  }
  std::string character;
  if (absl::CUnescape(absl::StrFormat("\\U%08x", code_point), &character)) return character;
  return BadParameter(absl::StrFormat("data has \\u%04x, which is half of a surrogate pair", unit));
}

char TakeByte(std::string_view& text) {
  constexpr std::string_view kLetters = "nrt\\";
  constexpr std::string_view kMeanings = "\n\r\t\\";
  if (const auto byte = TakeHex(text, "\\x", 2)) return static_cast<char>(*byte);
  const bool escape = text.size() > 1 && text[0] == '\\';
  const size_t known = escape ? kLetters.find(text[1]) : std::string_view::npos;
  const char byte = known == std::string_view::npos ? text[0] : kMeanings[known];
  text.remove_prefix(known == std::string_view::npos ? 1 : 2);
  return byte;
}

}  // namespace

absl::StatusOr<std::string> DecodeEscapes(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    if (const auto unit = TakeHex(text, "\\u", 4)) {
      PTYD_ASSIGN_OR_RETURN(const std::string character, TakeCharacter(*unit, text));
      decoded += character;
    } else {
      decoded += TakeByte(text);
    }
  }
  return decoded;
}

}  // namespace ptyd::tools
