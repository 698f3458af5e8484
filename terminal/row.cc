#include "terminal/row.h"

#include <algorithm>
#include <cstdlib>

#include "terminal/unicode.h"

namespace ptyd::terminal {

void AppendGlyph(Glyph glyph, const StringTable& strings, std::string& text) {
  if (glyph < 0x80) {
    text += glyph == kBlank ? ' ' : static_cast<char>(glyph);
  } else if (glyph < kContinuation) {
    AppendUtf8(glyph, text);
  } else if (glyph >= kCluster) {
    text += strings[glyph - kCluster];
  } else if (glyph != kContinuation) {
    text += ' ';
  }
}

int Row::TextWidth() const {
  int width = size();
  while (width > 0 && IsBlank(cells[width - 1].glyph)) --width;
  return width;
}

int Row::WidthInLine(int cols) const {
  if (!wrapped) return TextWidth();
  return At(cols - 1).glyph == kPadding ? cols - 1 : cols;
}

bool Row::HasOldCells() const {
  return std::ranges::any_of(cells, [](const Cell& cell) { return cell.old != 0; });
}

void Row::Erase(int from, int to, const Pen& blank) {
  if (to <= from) return;
  if (blank == Pen() && to >= size()) {
    SplitWideAt(from);
    return cells.resize(std::min(from, size()));
  }
  std::fill_n(Overwrite(from, to), to - from, Cell{.pen = blank});
}

void Row::ShiftLeft(int from, int to, int count, const Pen& blank) {
  if (from >= size() && blank == Pen()) return;
  const int moved = std::min(std::abs(count), to - from);
  const int middle = count > 0 ? from + moved : to - moved;
  const int size_before = size();
  Overwrite(from, to);
  SplitWideAt(middle);
  if (cells[to - 1].glyph == kPadding) cells[to - 1].glyph = kBlank;
  std::rotate(cells.begin() + from, cells.begin() + middle, cells.begin() + to);
  const int first_new = count > 0 ? to - moved : from;
  Erase(first_new, first_new + moved, blank);
  if (blank == Pen()) cells.resize(std::min(size(), count > 0 ? size_before : size_before + moved));
}

void Row::CopyFrom(const Row& source, int from, int to, int destination) {
  Cell* copy = Overwrite(destination, destination + to - from);
  for (int col = from; col < to; ++col) copy[col - from] = source.At(col);
  if (copy[0].glyph == kContinuation) copy[0].glyph = kBlank;
  Cell& last = copy[to - from - 1];
  if (source.At(to).glyph == kContinuation || last.glyph == kPadding) last.glyph = kBlank;
}

void Row::Reset(int cols, const Pen& blank) {
  cells.assign(blank == Pen() ? 0 : cols, Cell{.pen = blank});
  wrapped = false;
  note = {};
}

}  // namespace ptyd::terminal
