#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "terminal/scanner.h"

namespace ptyd::terminal {

// The colours and attributes that SGR sequences set.
class Pen {
 public:
  void Apply(const Token& sgr);

  // The sequence that sets this pen, whatever the one before was.
  std::string Sgr() const;

  // What erased cells get: the background alone.
  Pen ForErasing() const;

  bool operator==(const Pen&) const = default;

 private:
  // 0 is the default. Otherwise the top byte is SGR's 5 for an index or 2 for RGB.
  using Color = uint32_t;

  void ApplyCode(int code);
  // Returns how many parameters after `index` it used.
  size_t ApplyExtendedColor(const Token& sgr, size_t index, size_t colons);

  Color foreground_ = 0;
  Color background_ = 0;
  // Bit N is SGR's attribute N, from bold (1) to crossed out (9).
  uint16_t attributes_ = 0;
};

}  // namespace ptyd::terminal
