#include "terminal/scrollback.h"

#include <algorithm>
#include <iterator>

#include "terminal/row_text.h"

namespace ptyd::terminal {
namespace {

// Cells are twenty times the size of their text.
constexpr size_t kMaxTakenBytes = size_t{32} << 10;

}  // namespace

size_t Scrollback::Cost(const Part& part) {
  constexpr size_t kAllocatorOverhead = 24;
  return sizeof part + kAllocatorOverhead + part.output.size();
}

void Scrollback::Add(const Row& row, int cols, const StringTable& strings) {
  scratch_.clear();
  CellWriter writer(strings, CellWriter::Pens::kWhole, scratch_);
  writer.Write(row, 0, row.WidthInLine(cols));
  writer.SetPen(Pen());
  bytes_ += Cost(parts_.emplace_back(Part{scratch_, /*wrapped=*/true}));
  if (!row.wrapped) EndLine();
  for (; bytes_ > kMaxScrollbackBytes; parts_.pop_front()) Forget(parts_.front());
}

void Scrollback::EndLine() {
  if (!last_line_is_open()) return;
  parts_.back().wrapped = false;
  for (++lines_; lines_ > max_lines_; parts_.pop_front()) Forget(parts_.front());
}

void Scrollback::Clear() {
  parts_.clear();
  lines_ = bytes_ = 0;
}

void Scrollback::Forget(const Part& part) {
  bytes_ -= Cost(part);
  if (!part.wrapped) --lines_;
}

std::vector<Cell> Scrollback::TakeLastLine(StringTable& strings) {
  std::string output;
  do {
    output.insert(0, parts_.back().output);
    Forget(parts_.back());
    parts_.pop_back();
  } while (last_line_is_open() && output.size() < kMaxTakenBytes);
  return ReadCells(output, strings);
}

std::vector<std::string> Scrollback::LastLines(size_t max_lines, size_t max_bytes) const {
  auto first = parts_.end();
  for (size_t lines = 0, bytes = 0; first != parts_.begin(); --first) {
    const Part& part = *std::prev(first);
    // The length and the end of a line are written down too.
    bytes += part.output.size() + 16;
    if (first == parts_.end() || !part.wrapped) ++lines;
    if (lines > max_lines || bytes > max_bytes) break;
  }
  std::vector<std::string> lines;
  for (auto part = first; part != parts_.end(); ++part) {
    if (part == first || !std::prev(part)->wrapped) lines.emplace_back();
    lines.back() += part->output;
  }
  return lines;
}

}  // namespace ptyd::terminal
