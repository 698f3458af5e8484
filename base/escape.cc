#include "base/escape.h"

#include <algorithm>
#include <array>
#include <cstddef>

#include "absl/strings/str_format.h"
#include "base/utf8.h"

namespace ptyd {
namespace {

struct CodePointRange {
  char32_t first;
  char32_t last;
};

// Unicode's controls, line separators, default-ignorable characters and invisible formats, and
// what is no character at all.
constexpr auto kUnreadableRanges = std::to_array<CodePointRange>({
    {0x0000, 0x001f},   {0x007f, 0x009f},   {0x00ad, 0x00ad},   {0x034f, 0x034f},
    {0x061c, 0x061c},   {0x115f, 0x1160},   {0x17b4, 0x17b5},   {0x180b, 0x180f},
    {0x200b, 0x200f},   {0x2028, 0x202e},   {0x2060, 0x206f},   {0x3164, 0x3164},
    {0xfdd0, 0xfdef},   {0xfe00, 0xfe0f},   {0xfeff, 0xfeff},   {0xffa0, 0xffa0},
    {0xfff0, 0xfffb},   {0x13430, 0x1343f}, {0x1bca0, 0x1bca3}, {0x1d173, 0x1d17a},
    {0xe0000, 0xe0fff},
});

bool IsReadable(char32_t code_point) {
  const bool ends_a_plane = (code_point & 0xfffe) == 0xfffe;
  return !ends_a_plane && std::ranges::none_of(kUnreadableRanges, [&](const CodePointRange& range) {
    return code_point >= range.first && code_point <= range.last;
  });
}

// The length of the readable character that `text` starts with, or 0.
size_t ReadablePrefix(std::string_view text) {
  if (text.front() >= ' ' && text.front() <= '~') return 1;
  const Utf8Character character = DecodeUtf8(text);
  return character.valid() && IsReadable(character.code_point) ? character.size : 0;
}

}  // namespace

std::string EscapeUnreadable(std::string_view text) {
  std::string escaped;
  while (!text.empty()) {
    const size_t length = ReadablePrefix(text);
    escaped += text.substr(0, length);
    if (length == 0)
      absl::StrAppendFormat(&escaped, "\\x%02x", static_cast<unsigned char>(text[0]));
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return escaped;
}

}  // namespace ptyd
