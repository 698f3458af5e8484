#include "terminal/pen.h"

namespace ptyd::terminal {
namespace {

constexpr int kIndexed = 5;
constexpr int kRgb = 2;
constexpr int kUnderline = 4;
constexpr int kForeground = 30;
constexpr int kBackground = 40;
// Added to kForeground or kBackground.
constexpr int kExtended = 8;
constexpr int kBright = 60;
constexpr int kUnderlineColor = 58;

uint32_t IndexedColor(int index) { return kIndexed << 24 | (index & 0xff); }

// `digit` is the last one of SGR's 30 to 39, 40 to 49, or their bright forms.
uint32_t BasicColor(int digit, bool bright) {
  return digit > 7 ? 0 : IndexedColor(bright ? digit + 8 : digit);
}

std::string ColorParameters(uint32_t color, uint32_t base) {
  if (color == 0) return "";
  const auto part = [](uint32_t value) { return ';' + std::to_string(value & 0xff); };
  const uint32_t index = color & 0xff;
  if (color >> 24 == kRgb) {
    return part(base + kExtended) + part(kRgb) + part(color >> 16) + part(color >> 8) + part(color);
  }
  if (index < 16) return part(index < 8 ? base + index : base + kBright + index - 8);
  return part(base + kExtended) + part(kIndexed) + part(index);
}

}  // namespace

void Pen::Apply(const Token& sgr) {
  if (sgr.parameter_count == 0) *this = Pen();
  for (size_t i = 0; i < sgr.parameter_count; ++i) {
    const int code = sgr.Parameter(i);
    size_t colons = 0;
    while (sgr.FollowsColon(i + colons + 1)) ++colons;
    if (code == kForeground + kExtended || code == kBackground + kExtended ||
        code == kUnderlineColor) {
      i += ApplyExtendedColor(sgr, i, colons);
    } else {
      const bool no_underline = code == kUnderline && colons > 0 && sgr.Parameter(i + 1) == 0;
      ApplyCode(no_underline ? 20 + kUnderline : code);
      i += colons;
    }
  }
}

void Pen::ApplyCode(int code) {
  const int digit = code % 10;
  const int tens = code - digit;
  if (code == 0) {
    *this = Pen();
  } else if (tens == 0 || code == 21) {
    attributes_ |= 1U << (code == 21 ? kUnderline : digit);
  } else if (tens == 20) {
    // 22 ends both bold and faint, and 25 both speeds of blinking.
    attributes_ &= ~(digit == 2 ? 0b110U : digit == 5 ? 0b1100000U : 1U << digit);
  } else if (tens == kForeground || tens == kForeground + kBright) {
    foreground_ = BasicColor(digit, tens != kForeground);
  } else if (tens == kBackground || tens == kBackground + kBright) {
    background_ = BasicColor(digit, tens != kBackground);
  }
}

size_t Pen::ApplyExtendedColor(const Token& sgr, size_t index, size_t colons) {
  const bool rgb = sgr.Parameter(index + 1) == kRgb;
  // With colons, a colour space can come before the three values.
  const size_t red = index + (colons > 4 ? 3 : 2);
  const auto byte = [&sgr](size_t at) { return static_cast<Color>(sgr.Parameter(at) & 0xff); };
  const Color color = rgb ? kRgb << 24 | byte(red) << 16 | byte(red + 1) << 8 | byte(red + 2)
                          : IndexedColor(sgr.Parameter(index + 2));
  if (sgr.Parameter(index) == kForeground + kExtended) foreground_ = color;
  if (sgr.Parameter(index) == kBackground + kExtended) background_ = color;
  return colons > 0 ? colons : rgb ? 4 : 2;
}

std::string Pen::Sgr() const {
  std::string sgr = "\x1b[0";
  for (char attribute = 1; attribute <= 9; ++attribute) {
    if (attributes_ >> attribute & 1) sgr += {';', static_cast<char>('0' + attribute)};
  }
  return sgr + ColorParameters(foreground_, kForeground) +
         ColorParameters(background_, kBackground) + 'm';
}

Pen Pen::ForErasing() const {
  Pen pen;
  pen.background_ = background_;
  return pen;
}

}  // namespace ptyd::terminal
