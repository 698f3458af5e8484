#include "terminal/pen.h"

#include <initializer_list>

namespace ptyd::terminal {
namespace {

constexpr uint32_t kIndexed = 5;
constexpr uint32_t kRgb = 2;
constexpr int kUnderline = 4;
constexpr int kDoubleUnderline = 21;
constexpr int kLastUnderlineStyle = 5;
constexpr int kOverline = 53;
constexpr int kNoOverline = 55;
constexpr int kForeground = 30;
constexpr int kBackground = 40;
constexpr int kUnderlineColor = 50;
// Each is added to one of the three above.
constexpr int kExtended = 8;
constexpr int kDefaultColor = 9;
constexpr int kBright = 60;

uint32_t IndexedColor(int index) { return kIndexed << 24 | (index & 0xff); }

// `digit` is the last one of SGR's 30 to 39, 40 to 49, or their bright forms.
uint32_t BasicColor(int digit, bool bright) {
  return digit > 7 ? 0 : IndexedColor(bright ? digit + 8 : digit);
}

void AppendParameters(char separator, std::initializer_list<uint32_t> values, std::string& sgr) {
  for (const uint32_t value : values) sgr.append(1, separator).append(std::to_string(value & 0xff));
}

void AppendColor(uint32_t color, uint32_t base, std::string& sgr) {
  if (color == 0) return;
  const bool rgb = color >> 24 == kRgb;
  const uint32_t index = color & 0xff;
  if (!rgb && index < 16 && base != kUnderlineColor) {
    return AppendParameters(';', {index < 8 ? base + index : base + kBright + index - 8}, sgr);
  }
  // With semicolons, a terminal that has no coloured underlines would take the values for codes.
  const char separator = base == kUnderlineColor ? ':' : ';';
  AppendParameters(';', {base + kExtended}, sgr);
  if (!rgb) return AppendParameters(separator, {kIndexed, index}, sgr);
  sgr += separator == ':' ? ":2:" : ";2";
  AppendParameters(separator, {color >> 16, color >> 8, color}, sgr);
}

}  // namespace

void Pen::Apply(const Token& sgr) {
  if (sgr.parameter_count == 0) ApplyCode(0);
  for (size_t i = 0; i < sgr.parameter_count; ++i) {
    const int code = sgr.Parameter(i);
    size_t colons = 0;
    while (sgr.FollowsColon(i + colons + 1)) ++colons;
    if (code == kForeground + kExtended || code == kBackground + kExtended ||
        code == kUnderlineColor + kExtended) {
      i += ApplyExtendedColor(sgr, i, colons);
      continue;
    }
    ApplyCode(code);
    if (code == kUnderline && colons > 0 && sgr.Parameter(i + 1) <= kLastUnderlineStyle) {
      underline_ = sgr.Parameter(i + 1);
    }
    i += colons;
  }
}

void Pen::ApplyCode(int code) {
  const int digit = code % 10;
  const int tens = code - digit;
  if (code == 0) {
    foreground_ = background_ = underline_color_ = attributes_ = underline_ = 0;
  } else if (code == kUnderline || code == kDoubleUnderline || code == 20 + kUnderline) {
    underline_ = code == kUnderline ? 1 : code == kDoubleUnderline ? 2 : 0;
  } else if (tens == 0 || code == kOverline) {
    attributes_ |= code == kOverline ? 1U : 1U << digit;
  } else if (code == kNoOverline) {
    attributes_ &= ~1U;
  } else if (tens == 20 && digit != 0 && digit != 6) {
    // 22 ends both bold and faint, and 25 both speeds of blinking.
    attributes_ &= ~(digit == 2 ? 0b110U : digit == 5 ? 0b1100000U : 1U << digit);
  } else if (code == kUnderlineColor + kDefaultColor) {
    underline_color_ = 0;
  } else if (tens == kForeground || (tens == kForeground + kBright && digit < 8)) {
    foreground_ = BasicColor(digit, tens != kForeground);
  } else if (tens == kBackground || (tens == kBackground + kBright && digit < 8)) {
    background_ = BasicColor(digit, tens != kBackground);
  }
}

size_t Pen::ApplyExtendedColor(const Token& sgr, size_t index, size_t colons) {
  const auto kind = static_cast<uint32_t>(sgr.Parameter(index + 1));
  if (kind != kRgb && kind != kIndexed) return colons > 0 ? colons : 1;
  // With colons, a colour space can come before the three values.
  const size_t red = index + (colons > 4 ? 3 : 2);
  const auto byte = [&sgr](size_t at) { return static_cast<Color>(sgr.Parameter(at) & 0xff); };
  const int base = sgr.Parameter(index) - kExtended;
  Color& color = base == kForeground   ? foreground_
                 : base == kBackground ? background_
                                       : underline_color_;
  color = kind == kRgb ? kRgb << 24 | byte(red) << 16 | byte(red + 1) << 8 | byte(red + 2)
                       : IndexedColor(sgr.Parameter(index + 2));
  return colons > 0 ? colons : kind == kRgb ? 4 : 2;
}

std::string Pen::Sgr() const {
  std::string sgr = "\x1b[0";
  for (char code = 1; code <= 9; ++code) {
    const bool on = code == kUnderline ? underline_ != 0 : (attributes_ >> code & 1) != 0;
    if (on) sgr += {';', static_cast<char>('0' + code)};
    if (code == kUnderline && underline_ > 1) AppendParameters(':', {underline_}, sgr);
  }
  if (attributes_ & 1) AppendParameters(';', {kOverline}, sgr);
  AppendColor(foreground_, kForeground, sgr);
  AppendColor(background_, kBackground, sgr);
  AppendColor(underline_color_, kUnderlineColor, sgr);
  sgr += 'm';
  return sgr;
}

}  // namespace ptyd::terminal
