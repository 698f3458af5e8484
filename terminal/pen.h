#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "terminal/scanner.h"
#include "terminal/string_table.h"

namespace ptyd::terminal {

// What a character is printed with: the colours and attributes that SGR sequences set, a hyperlink,
// and protection from selective erases.
class Pen {
 public:
  // It leaves the link and the protection alone.
  void Apply(const Token& sgr);

  // The sequence that sets these colours and attributes, whatever those before were.
  std::string Sgr() const;
  bool HasSgrOf(const Pen& other) const {
    return foreground_ == other.foreground_ && background_ == other.background_ &&
           underline_color_ == other.underline_color_ && attributes_ == other.attributes_ &&
           underline_ == other.underline_;
  }

  // The text of an OSC 8 after its "8;", or 0.
  StringTable::Id link() const { return link_; }
  void set_link(StringTable::Id link) { link_ = link; }
  bool is_protected() const { return protected_; }
  void set_protected(bool on) { protected_ = on; }

  // Equal for pens whose cells are painted the same behind the text.
  uint64_t backdrop() const {
    const bool reversed = (attributes_ >> 7 & 1) != 0;
    return reversed ? uint64_t{1} << 32 | foreground_ : background_;
  }

  // What erased cells get: the background alone.
  Pen ForErasing() const {
    Pen pen;
    pen.background_ = background_;
    return pen;
  }

  bool operator==(const Pen&) const = default;

 private:
  // 0 is the default. Otherwise the top byte is SGR's 5 for an index or 2 for RGB.
  using Color = uint32_t;

  void ApplyCode(int code);
  // Returns how many parameters after `index` it used.
  size_t ApplyExtendedColor(const Token& sgr, size_t index, size_t colons);

  Color foreground_ = 0;
  Color background_ = 0;
  Color underline_color_ = 0;
  StringTable::Id link_ = 0;
  // Bit N is SGR's attribute N, from bold (1) to crossed out (9). Bit 0 is the overline.
  uint16_t attributes_ : 12 = 0;
  // None, single, double, curly, dotted or dashed.
  uint16_t underline_ : 3 = 0;
  uint16_t protected_ : 1 = 0;
};

}  // namespace ptyd::terminal
