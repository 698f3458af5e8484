#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

// opencode's clients hold output as JavaScript strings, and count it in UTF-16 units.
namespace ptyd::web {

// A character counts at its first byte, so the counts of pieces add up wherever they were cut.
uint64_t CountUnits(std::string_view utf8);

// The length of the longest start of `utf8` that has at most `units` and cuts no character.
size_t BytesWithinUnits(std::string_view utf8, uint64_t units);

// Makes whole, valid UTF-8 of bytes that come in pieces. A stray byte becomes U+FFFD.
class Utf8Assembler {
 public:
  std::string Feed(std::string_view bytes);

  // The start of a character whose end has not come.
  const std::string& unfinished() const { return unfinished_; }

 private:
  std::string unfinished_;
};

}  // namespace ptyd::web
