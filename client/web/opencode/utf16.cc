#include "client/web/opencode/utf16.h"

#include <algorithm>
#include <utility>

#include "base/utf8.h"

namespace ptyd::web {
namespace {

uint64_t UnitsStartedBy(char byte) {
  if (IsContinuationByte(byte)) return 0;
  return Utf8Size(byte) == 4 ? 2 : 1;
}

// The first byte of `text`, with as many continuation bytes as it announces and has. A surrogate or
// an overlong form is thus replaced once, and not once for each of its bytes.
size_t MalformedSize(std::string_view text) {
  const size_t limit = std::min(Utf8Size(text.front()), text.size());
  size_t size = 1;
  while (size < limit && IsContinuationByte(text[size])) ++size;
  return size;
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
  std::string_view rest = input;
  unfinished_ = rest.substr(rest.size() - UnfinishedUtf8Bytes(rest));
  rest.remove_suffix(unfinished_.size());
  std::string text;
  while (!rest.empty()) {
    const Utf8Character character = DecodeUtf8(rest);
    text += character.valid() ? rest.substr(0, character.size) : kReplacementCharacter;
    rest.remove_prefix(character.valid() ? character.size : MalformedSize(rest));
  }
  return text;
}

}  // namespace ptyd::web
