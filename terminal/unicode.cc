#include "terminal/unicode.h"

#include <clocale>
#include <cwchar>

namespace ptyd::terminal {

int CharacterWidth(char32_t code_point) {
  static const locale_t kUtf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(kUtf8);
  const int width = wcwidth(static_cast<wchar_t>(code_point));
  uselocale(before);
  return width < 0 ? 1 : width;
}

bool IsVisible(const Token& token) {
  return token.kind == Token::kText ||
         (token.kind == Token::kCharacter && !IsC1Control(token.code_point));
}

std::string PrintableText(std::string_view bytes) {
  std::string text;
  Scanner scanner;
  while (const Token* token = scanner.Next(bytes)) {
    if (IsVisible(*token)) text += token->text;
  }
  return text;
}

bool Glyph::Append(std::string_view mark) {
  if (size_ + mark.size() > bytes_.size()) return false;
  size_ += mark.copy(bytes_.data() + size_, mark.size());
  return true;
}

}  // namespace ptyd::terminal
