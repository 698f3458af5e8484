#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "terminal/scanner.h"

namespace ptyd::terminal {

// A terminal has four slots for character sets, G0 to G3, and one of them is in use. With the
// line-drawing set there, the program's `lqk` shows as ┌─┐.
class Charsets {
 public:
  void Apply(const Token& token);

  // Whether G0 is in use, and is ASCII.
  bool in_ascii() const { return sets_[0] == kAscii && in_use_ == 0 && for_next_ == 0; }

  // What the next character shows as.
  char32_t Translate(char32_t code_point);

  // Output that takes a terminal from `before` to these.
  std::string ChangeFrom(const Charsets& before) const;

  // The same, without a shift that lasts for one character.
  Charsets Lasting() const;

  bool operator==(const Charsets&) const = default;

 private:
  static constexpr char kAscii = 'B';

  std::array<char, 4> sets_ = {kAscii, kAscii, kAscii, kAscii};
  uint8_t in_use_ = 0;
  // The slot for the next character alone, or 0.
  uint8_t for_next_ = 0;
};

}  // namespace ptyd::terminal
