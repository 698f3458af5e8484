#include "client/lib/utf8.h"

#include <clocale>
#include <cwchar>

namespace ptyd::client {

std::optional<Character> FirstCharacter(std::string_view text) {
  constexpr wchar_t kLastCodePoint = 0x10ffff;
  const auto first = static_cast<unsigned char>(text.front());
  if (first < 0x80) return Character{first, 1};
  static const locale_t kUtf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(kUtf8);
  wchar_t decoded = 0;
  mbstate_t state{};
  const size_t bytes = mbrtowc(&decoded, text.data(), text.size(), &state);
  uselocale(before);
  if (bytes > text.size() || decoded > kLastCodePoint) return std::nullopt;
  return Character{static_cast<char32_t>(decoded), bytes};
}

bool IsUtf8(std::string_view text) {
  while (!text.empty()) {
    const std::optional<Character> character = FirstCharacter(text);
    if (!character) return false;
    text.remove_prefix(character->bytes);
  }
  return true;
}

}  // namespace ptyd::client
