#include "terminal/backlog.h"

#include <algorithm>
#include <utility>

#include "terminal/scanner.h"

namespace ptyd::terminal {
namespace {

constexpr size_t kBlockBytes = size_t{16} << 10;

// The length of a link or a choice of ASCII at the start of `bytes`, or 0. terminfo chooses ASCII
// at the end of each colour.
size_t OtherPlainSequence(std::string_view bytes) {
  if (bytes.starts_with("\x1b(B")) return 3;
  if (!bytes.starts_with("\x1b]8;")) return 0;
  const auto end = std::find_if(bytes.begin() + 1, bytes.end(),
                                [](char byte) { return static_cast<unsigned char>(byte) < ' '; });
  const std::string_view rest(end, bytes.end());
  const size_t length = bytes.size() - rest.size();
  return rest.starts_with('\a') ? length + 1 : rest.starts_with("\x1b\\") ? length + 2 : 0;
}

bool IsPlainOutput(std::string_view bytes) {
  if (bytes.find('\x0e') != std::string_view::npos) return false;
  while (true) {
    bytes.remove_prefix(TextAndColors(bytes));
    const size_t sequence = OtherPlainSequence(bytes);
    if (sequence == 0) return bytes.empty();
    bytes.remove_prefix(sequence);
  }
}

}  // namespace

bool Backlog::AddIfPlain(std::string_view bytes) {
  if (!IsPlainOutput(bytes)) return false;
  if (empty()) blocks_.emplace_back();
  while (true) {
    const size_t room = kBlockBytes - std::min(kBlockBytes, blocks_.back().bytes.size());
    const size_t line_end = bytes.find("\r\n", room);
    if (line_end == std::string_view::npos) break;
    Append(bytes.substr(0, line_end + 2));
    bytes.remove_prefix(line_end + 2);
    blocks_.back().bytes.shrink_to_fit();
    blocks_.emplace_back();
  }
  Append(bytes);
  return true;
}

void Backlog::Append(std::string_view bytes) {
  size_t lines = 0;
  for (size_t at = 0; (at = bytes.find('\n', at)) != std::string_view::npos; ++at) ++lines;
  blocks_.back().bytes += bytes;
  blocks_.back().lines += lines;
  bytes_ += bytes.size();
  lines_ += lines;
}

std::string Backlog::TakeFirst() {
  Block first = std::move(blocks_.front());
  blocks_.pop_front();
  bytes_ -= first.bytes.size();
  lines_ -= first.lines;
  return std::move(first.bytes);
}

std::string_view PartThatSetsPen(std::string_view plain) {
  const size_t first = plain.find(kEsc);
  if (first == std::string_view::npos) return {};
  const auto resets = [](auto rest) { return rest.starts_with("[0m") || rest.starts_with("[m"); };
  size_t start = plain.rfind(kEsc);
  while (start > first && !resets(plain.substr(start + 1))) start = plain.rfind(kEsc, start - 1);
  // A link outlasts a reset of the colours.
  for (size_t at = first; (at = plain.find(']', at + 1)) < start;) {
    if (plain[at - 1] == kEsc) return plain.substr(std::min(start, plain.rfind("\x1b]")));
  }
  return plain.substr(start);
}

}  // namespace ptyd::terminal
