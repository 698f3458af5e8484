#include "supervisor/daemon/storage/ring.h"

#include <algorithm>
#include <cstring>

namespace ptyd {
namespace {

bool BitAt(std::span<const char> bits, size_t at) { return (bits[at / 8] >> at % 8 & 1) != 0; }

char ByteOf(bool bit) { return bit ? '\xff' : '\0'; }

void FillBits(std::span<char> bits, size_t from, size_t to, bool value) {
  while (from < to) {
    const size_t whole_bytes = from % 8 == 0 ? (to - from) / 8 : 0;
    if (whole_bytes > 0) {
      std::memset(&bits[from / 8], ByteOf(value), whole_bytes);
      from += 8 * whole_bytes;
      continue;
    }
    if (BitAt(bits, from) != value) bits[from / 8] ^= static_cast<char>(1 << from % 8);
    ++from;
  }
}

// The first bit that differs from the one at `from`, or else `to`.
size_t EndOfEqualBits(std::span<const char> bits, size_t from, size_t to) {
  const bool value = BitAt(bits, from);
  // In a flood they are nearly always all equal, which memcmp sees many times faster.
  const char* const first = &bits[from / 8];
  if (*first == ByteOf(value) && std::memcmp(first, first + 1, (to - 1) / 8 - from / 8) == 0)
    return to;
  while (from < to && BitAt(bits, from) == value) {
    from = bits[from / 8] == ByteOf(value) ? from / 8 * 8 + 8 : from + 1;
  }
  return std::min(from, to);
}

}  // namespace

uint64_t CountNewlines(std::string_view bytes) {
  uint64_t count = 0;
  for (size_t at = bytes.find('\n'); at != std::string_view::npos; at = bytes.find('\n', at + 1)) {
    ++count;
  }
  return count;
}

bool Ring::IsConsistent() const {
  return start() <= end() && end() - start() <= capacity() && newlines() <= end() &&
         end() <= INT64_MAX &&
         std::ranges::all_of(breaks(), [this](const auto& at) { return at <= end(); });
}

void Ring::Append(std::string_view bytes) {
  GiveUpFor(bytes.size());
  const size_t offset = end_offset();
  const size_t before_wrap = bytes.copy(storage_.data() + offset, capacity() - offset);
  bytes.substr(before_wrap).copy(storage_.data(), capacity());
  Publish(bytes);
}

size_t Ring::MakeRoom(size_t max_bytes) {
  const size_t bytes = std::min(max_bytes, capacity() - end_offset());
  GiveUpFor(bytes);
  return bytes;
}

void Ring::Commit(size_t bytes, bool standard_error) {
  FillBits(marks_, end_offset(), end_offset() + bytes, standard_error);
  Publish(Contiguous(end(), end() + bytes));
}

// Old bytes are given up before they are overwritten, and new ones are published after.
void Ring::GiveUpFor(size_t bytes) {
  if (end() + bytes - start() > capacity()) state_.start = end() + bytes - capacity();
}

void Ring::Publish(std::string_view bytes) {
  const uint64_t next = (state_.current_end + 1) % 2;
  state_.ends[next].cursor = end() + bytes.size();
  state_.ends[next].newlines = newlines() + CountNewlines(bytes);
  state_.current_end = next;
}

void Ring::MarkBreak() {
  const uint64_t count = state_.break_count;
  if (count > 0 && state_.breaks[(count - 1) % kMaxBreaks] == end()) return;
  std::atomic<uint64_t>& slot = state_.breaks[count % kMaxBreaks];
  // A break that is forgotten takes the output around it along, so readers still see a gap.
  if (count >= kMaxBreaks) state_.start = std::max(start(), std::min(slot + 1, end()));
  slot = end();
  state_.break_count = count + 1;
}

Ring::Piece Ring::ReadAt(uint64_t cursor, size_t max_bytes, bool is_final) const {
  Piece piece{.cursor = std::max(cursor, start())};
  uint64_t limit = std::min<uint64_t>(end(), piece.cursor + max_bytes);
  bool at_break = false;
  for (const uint64_t at : breaks()) {
    if (at == piece.cursor) at_break = at < end() || is_final;
    if (at > piece.cursor) limit = std::min(limit, at);
  }
  if (at_break || piece.cursor > cursor) {
    piece.gap.emplace();
    piece.gap->set_from(cursor);
    piece.gap->set_to(piece.cursor);
    piece.gap->set_unknown_size(at_break);
  }
  piece.data = Contiguous(piece.cursor, limit);
  return piece;
}

Ring::Piece Ring::ReadOneStreamAt(uint64_t cursor, size_t max_bytes) const {
  Piece piece = ReadAt(cursor, max_bytes);
  if (marks_.empty() || piece.data.empty()) return piece;
  const size_t from = piece.cursor % capacity();
  piece.standard_error = BitAt(marks_, from);
  piece.data = piece.data.substr(0, EndOfEqualBits(marks_, from, from + piece.data.size()) - from);
  return piece;
}

uint64_t Ring::NewlinesBefore(uint64_t cursor) const {
  const std::string_view before_wrap = Contiguous(cursor, end());
  const std::string_view after_wrap = Contiguous(cursor + before_wrap.size(), end());
  return newlines() - CountNewlines(before_wrap) - CountNewlines(after_wrap);
}

std::span<const std::atomic<uint64_t>> Ring::breaks() const {
  return std::span(state_.breaks).first(std::min<uint64_t>(state_.break_count, kMaxBreaks));
}

std::string_view Ring::Contiguous(uint64_t from, uint64_t to) const {
  return std::string_view(storage_.data(), capacity()).substr(from % capacity(), to - from);
}

}  // namespace ptyd
