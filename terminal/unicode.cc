#include "terminal/unicode.h"

#include <array>
#include <atomic>
#include <clocale>
#include <cstdint>
#include <cwchar>

namespace ptyd::terminal {
namespace {

constexpr std::string_view kZeroWidthJoiner = "\u200d";
constexpr char32_t kEmojiPresentation = 0xfe0f;

bool IsFlagLetter(char32_t c) { return c >= 0x1f1e6 && c <= 0x1f1ff; }
bool IsSkinTone(char32_t c) { return c >= 0x1f3fb && c <= 0x1f3ff; }

// The blocks that hold Unicode's Extended_Pictographic characters.
bool IsPictograph(char32_t c) {
  if (c >= 0x1f000) return c <= 0x1faff && !IsFlagLetter(c);
  return c == 0xa9 || c == 0xae || c == 0x203c || c == 0x2049 || c == 0x2122 || c == 0x2139 ||
         (c >= 0x2194 && c <= 0x21aa) || (c >= 0x231a && c <= 0x23fa) || c == 0x24c2 ||
         (c >= 0x25aa && c <= 0x27bf) || c == 0x2934 || c == 0x2935 || (c >= 0x2b05 && c <= 0x2b55);
}

bool IsKeycapBase(char32_t c) { return c == '#' || c == '*' || (c >= '0' && c <= '9'); }

int WidthInCLibrary(char32_t code_point) {
  static const locale_t kUtf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(kUtf8);
  const int width = wcwidth(static_cast<wchar_t>(code_point));
  uselocale(before);
  if (width >= 0) return width;
  // It is newer than the library. New emoji are put in this block.
  return code_point >= 0x1fa70 && code_point <= 0x1faff ? 2 : 1;
}

}  // namespace

int CharacterWidth(char32_t code_point) {
  // Changing the locale twice costs more than all else that printing does. 0 is "not looked up".
  static std::array<std::atomic<uint8_t>, 0x10000> width_plus_one;
  if (code_point >= width_plus_one.size()) return WidthInCLibrary(code_point);
  std::atomic<uint8_t>& known = width_plus_one[code_point];
  if (known.load(std::memory_order_relaxed) == 0) {
    known.store(WidthInCLibrary(code_point) + 1, std::memory_order_relaxed);
  }
  return known.load(std::memory_order_relaxed) - 1;
}

bool MayJoin(char32_t next) {
  return IsPictograph(next) || IsFlagLetter(next) || CharacterWidth(next) == 0;
}

int JoinedWidth(std::string_view cluster, int width, char32_t next) {
  const Utf8Character first = DecodeUtf8(cluster);
  const bool alone = first.size == cluster.size();
  const bool emoji = IsPictograph(first.code_point);
  if (next == kEmojiPresentation && alone && (emoji || IsKeycapBase(first.code_point))) return 2;
  if (CharacterWidth(next) == 0) return width;
  if (IsFlagLetter(next)) return alone && IsFlagLetter(first.code_point) ? 2 : 0;
  const bool joined = IsPictograph(next) && cluster.ends_with(kZeroWidthJoiner);
  return emoji && (joined || IsSkinTone(next)) ? 2 : 0;
}

void AppendUtf8(char32_t code_point, std::string& text) {
  const int following = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
  constexpr std::array<char32_t, 4> kFirstByte = {0, 0xc0, 0xe0, 0xf0};
  text += static_cast<char>(kFirstByte[following] | code_point >> 6 * following);
  for (int i = following - 1; i >= 0; --i) {
    text += static_cast<char>(0x80 | (code_point >> 6 * i & 0x3f));
  }
}

std::string PrintableText(std::string_view bytes) {
  std::string text;
  Scanner scanner;
  while (const Token* token = scanner.Next(bytes)) {
    if (IsVisible(*token)) text += token->text;
  }
  return text;
}

}  // namespace ptyd::terminal
