#include "terminal/plain_lines.h"

#include <algorithm>

#include "terminal/scanner.h"
#include "terminal/unicode.h"

namespace ptyd::terminal {
namespace {

bool IsControlByte(char byte) { return static_cast<unsigned char>(byte) < ' ' || byte == '\x7f'; }

// The length of the sequence at the start of `bytes` if it changes no text, and otherwise 0.
size_t HarmlessSequence(std::string_view bytes) {
  if (bytes.starts_with("\x1b[K") || bytes.starts_with("\x1b(B")) return 3;
  if (!bytes.starts_with("\x1b[")) return 0;
  size_t end = 2;
  while (end < bytes.size() && bytes[end] >= '0' && bytes[end] <= ';') ++end;
  return end < bytes.size() && bytes[end] == 'm' ? end + 1 : 0;
}

}  // namespace

size_t PlainLines(std::string_view bytes) {
  size_t lines = 0;
  for (size_t at = 0; at < bytes.size();) {
    const char byte = bytes[at];
    if (!IsControlByte(byte) || byte == '\t') {
      at += std::max<size_t>(PrintablePrefix(bytes.substr(at)), 1);
    } else if (byte == '\n' || bytes.substr(at).starts_with("\r\n")) {
      lines = at += byte == '\n' ? 1 : 2;
    } else if (const size_t sequence = HarmlessSequence(bytes.substr(at))) {
      at += sequence;
    } else {
      break;
    }
  }
  return lines;
}

std::string_view TextOfPlainLine(std::string_view line, std::string& buffer) {
  line.remove_suffix(line.ends_with("\r\n") ? 2 : 1);
  buffer.clear();
  // The first `kept` bytes of `line` are text that is not in `buffer` yet.
  size_t kept = 0;
  while ((kept += PrintablePrefix(line.substr(kept))) < line.size()) {
    const Utf8Character character = DecodeUtf8(line.substr(kept));
    if (character.valid() && line[kept] != kEsc && !IsC1Control(character.code_point)) {
      kept += character.size;
      continue;
    }
    buffer += line.substr(0, kept);
    if (!character.valid()) buffer += kReplacementCharacter;
    line.remove_prefix(kept + std::max(character.size, HarmlessSequence(line.substr(kept))));
    kept = 0;
  }
  return buffer.empty() ? line : buffer.append(line);
}

size_t CutSequenceLength(std::string_view bytes) {
  constexpr size_t kNone = std::string_view::npos;
  // A string, such as a title or a link, holds no control up to its terminator.
  const std::string_view rest(std::ranges::find_if(bytes, IsControlByte), bytes.end());
  if (rest.starts_with('\a') || rest.starts_with("\x1b\\")) return bytes.size() - rest.size();
  size_t end = 0;
  while (end < std::min<size_t>(bytes.size(), 3) && IsContinuationByte(bytes[end])) ++end;
  if (end > 0) return end;
  const bool introduced = bytes.starts_with('[') || bytes.starts_with('(');
  end = bytes.find_first_not_of("0123456789:;<=>?", introduced ? 1 : 0);
  if (end == kNone) return 0;
  if (bytes.substr(end).starts_with(" q")) return end + 2;
  const bool is_final = bytes[end] >= '@' && bytes[end] <= '~';
  // Output with no other sequence in it is taken for text, unless it looks like the end of one.
  const bool likely = bytes.find(kEsc) != kNone || bytes[end] == 'm' ||
                      (end > 0 && std::string_view("ABCDGHJKhl").find(bytes[end]) != kNone);
  if (is_final && likely) return end + 1;
  return bytes.starts_with("(0") && bytes.find(kEsc) != kNone ? 2 : 0;
}

}  // namespace ptyd::terminal
