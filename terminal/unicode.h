#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "terminal/scanner.h"

// How characters show on a terminal. base/utf8.h decodes them.
namespace ptyd::terminal {

// C1 controls have no picture, and some terminals act on them.
inline bool IsC1Control(char32_t code_point) { return code_point >= 0x80 && code_point < 0xa0; }

// The columns that a character takes: 0, 1 or 2, whatever the process's locale. The first call
// reads the C library's tables from disk.
int CharacterWidth(char32_t code_point);

// Whether the token is text that a terminal would draw.
bool IsVisible(const Token& token);

// `bytes` as valid UTF-8 with no escape sequence or control character in it.
std::string PrintableText(std::string_view bytes);

// What one column shows: a character with its combining marks. It is blank by default.
class Glyph {
 public:
  Glyph() = default;
  explicit Glyph(char ascii) : size_(1), bytes_{ascii} {}
  explicit Glyph(std::string_view character) { Append(character); }

  // The second column of a wide character.
  static Glyph Continuation() {
    Glyph glyph;
    glyph.size_ = kContinuation;
    return glyph;
  }

  bool blank() const { return size_ == 0; }
  bool continuation() const { return size_ == kContinuation; }

  // False if there is no room for it.
  bool Append(std::string_view mark);

  void AppendTo(std::string& text) const {
    if (size_ <= 1) {
      text += blank() ? ' ' : bytes_[0];
    } else if (!continuation()) {
      text.append(bytes_.data(), size_);
    }
  }

 private:
  static constexpr uint8_t kContinuation = 0xff;

  uint8_t size_ = 0;
  std::array<char, 15> bytes_ = {};
};

}  // namespace ptyd::terminal
