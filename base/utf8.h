#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

// The one UTF-8 decoder. Commands write any bytes they like, and a read can end in the middle of a
// character, so it tells apart what is valid, what is invalid and what is only unfinished:
//
//   while (!text.empty()) {
//     const Utf8Character character = DecodeUtf8(text);
//     ...
//     text.remove_prefix(character.size);
//   }
//
// It is all inline and needs no library, so that terminal/ and ptyd-screen can use it.
namespace ptyd {

inline constexpr std::string_view kReplacementCharacter = "\uFFFD";

struct Utf8Character {
  enum Kind : uint8_t {
    kValid,
    kInvalid,
    // The text ends before the character does. More bytes could make it valid.
    kUnfinished,
  };

  bool valid() const { return kind == kValid; }

  Kind kind = kInvalid;
  // U+FFFD unless it is valid.
  char32_t code_point = U'\uFFFD';
  // In bytes, at least 1. An invalid character ends before the byte that made it invalid.
  size_t size = 1;
};

constexpr bool IsContinuationByte(char byte) {
  return (static_cast<unsigned char>(byte) & 0xc0) == 0x80;
}

// The size of the character that starts with `first`, or 0 if none starts so.
constexpr size_t Utf8Size(char first) {
  const auto byte = static_cast<unsigned char>(first);
  if (byte < 0x80) return 1;
  if (byte < 0xc2 || byte > 0xf4) return 0;
  if (byte < 0xe0) return 2;
  return byte < 0xf0 ? 3 : 4;
}

// The narrower ranges rule out overlong forms, surrogates and all beyond U+10FFFF.
constexpr bool IsSecondUtf8Byte(char first, char second) {
  const auto byte = static_cast<unsigned char>(second);
  if (first == '\xe0') return byte >= 0xa0 && byte <= 0xbf;
  if (first == '\xed') return byte >= 0x80 && byte <= 0x9f;
  if (first == '\xf0') return byte >= 0x90 && byte <= 0xbf;
  if (first == '\xf4') return byte >= 0x80 && byte <= 0x8f;
  return IsContinuationByte(second);
}

// The character that `text` starts with. `text` must not be empty.
constexpr Utf8Character DecodeUtf8(std::string_view text) {
  const size_t size = Utf8Size(text[0]);
  if (size == 0) return {.kind = Utf8Character::kInvalid};
  char32_t code_point = static_cast<unsigned char>(text[0]);
  if (size > 1) code_point &= 0x7fU >> size;
  for (size_t i = 1; i < size; ++i) {
    if (i == text.size()) return {.kind = Utf8Character::kUnfinished, .size = i};
    const bool fits = i == 1 ? IsSecondUtf8Byte(text[0], text[1]) : IsContinuationByte(text[i]);
    if (!fits) return {.kind = Utf8Character::kInvalid, .size = i};
    code_point = code_point << 6 | (static_cast<unsigned char>(text[i]) & 0x3fU);
  }
  return {.kind = Utf8Character::kValid, .code_point = code_point, .size = size};
}

inline bool IsUtf8(std::string_view text) {
  while (!text.empty()) {
    const Utf8Character character = DecodeUtf8(text);
    if (!character.valid()) return false;
    text.remove_prefix(character.size);
  }
  return true;
}

// How many bytes at the end of `text` start a character without finishing it.
constexpr size_t UnfinishedUtf8Bytes(std::string_view text) {
  for (size_t count = 1; count <= std::min<size_t>(text.size(), 3); ++count) {
    const char byte = text[text.size() - count];
    if (!IsContinuationByte(byte)) return Utf8Size(byte) > count ? count : 0;
  }
  return 0;
}

}  // namespace ptyd
