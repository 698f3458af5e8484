#include "client/web/opencode/utf16.h"

#include <utility>

#include <boost/locale/utf.hpp>

#include "terminal/unicode.h"

namespace ptyd::web {
namespace {

namespace utf = boost::locale::utf;

uint64_t UnitsStartedBy(char byte) {
  if (terminal::IsContinuationByte(byte)) return 0;
  return utf::utf_traits<char>::trail_length(byte) == 3 ? 2 : 1;
}

}  // namespace

uint64_t CountUnits(std::string_view utf8) {
  uint64_t units = 0;
  for (const char byte : utf8) units += UnitsStartedBy(byte);
  return units;
}

size_t BytesWithinUnits(std::string_view utf8, uint64_t units) {
  for (size_t size = 0; size < utf8.size(); ++size) {
    const uint64_t next = UnitsStartedBy(utf8[size]);
    if (next > units) return size;
    units -= next;
  }
  return utf8.size();
}

std::string Utf8Assembler::Feed(std::string_view bytes) {
  const std::string input = std::exchange(unfinished_, "").append(bytes);
  const char* const end = input.data() + input.size();
  std::string text;
  for (const char* next = input.data(); next != end;) {
    const char* const start = next;
    const utf::code_point decoded = utf::utf_traits<char>::decode(next, end);
    if (decoded == utf::incomplete) {
      unfinished_.assign(start, end);
    } else if (decoded == utf::illegal) {
      text += terminal::kReplacementCharacter;
      // The byte that broke the character off may start another.
      if (next - start > 1 && !terminal::IsContinuationByte(next[-1])) --next;
    } else {
      text.append(start, next);
    }
  }
  return text;
}

}  // namespace ptyd::web
