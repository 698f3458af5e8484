#include "terminal/line_joiner.h"

#include <algorithm>
#include <utility>

namespace ptyd::terminal {
namespace {

// No program means a gap of more than a screen.
constexpr int kMaxBlankRows = 100;

// The columns of the tab at `col`. 0 if there is none, or something has been printed into it.
int TabWidthAt(const Row& row, int col) {
  if (!IsTab(row.At(col).glyph)) return 0;
  const int width = static_cast<int>(row.At(col).glyph - kTab);
  for (int i = 1; i < width; ++i) {
    if (row.At(col + i).glyph != kBlank) return 0;
  }
  return width;
}

}  // namespace

std::optional<JoinedLine> LineJoiner::Add(const Row& row, int cols, const StringTable& strings,
                                          int cursor_col) {
  int end = row.WidthInLine(cols);
  if (!row.wrapped && row.note.overprinted) {
    const auto is_space = [](Glyph glyph) { return glyph == ' ' || IsBlank(glyph); };
    while (end > cursor_col && is_space(row.cells[end - 1].glyph)) --end;
  }
  AppendCells(row, end, strings);
  if (line_.number == 0) line_.number = row.note.number;
  before_start_ = before_start_ && row.note.before_start;
  open_ = true;
  return row.wrapped ? std::nullopt : EndLine();
}

void LineJoiner::AppendCells(const Row& row, int end, const StringTable& strings) {
  int col = 0;
  for (int i = 0; i < end && !has_new_text_; ++i) {
    const Cell cell = row.At(i);
    if (cell.old != 0) {
      col = i + 1;
      line_.text.clear();
    }
    has_new_text_ = cell.old == 0 && !IsBlank(cell.glyph);
  }
  while (col < end) {
    const Glyph glyph = row.At(col).glyph;
    const int tab_width = IsTab(glyph) ? TabWidthAt(row, col) : 0;
    AppendGlyph(tab_width > 0 ? '\t' : glyph, strings, line_.text);
    col += std::max(tab_width, 1);
  }
}

std::optional<JoinedLine> LineJoiner::EndLine() {
  if (!std::exchange(open_, false)) return std::nullopt;
  JoinedLine line = std::exchange(line_, {});
  const bool before_start = std::exchange(before_start_, true);
  if (!std::exchange(has_new_text_, false)) {
    line.text.clear();
    if (before_start) EndPage();
    if (line.number == 0 && blank_rows_) blank_rows_ = std::min(*blank_rows_ + 1, kMaxBlankRows);
    if (before_start || line.number == 0) return std::nullopt;
  }
  line.number = last_number_ = std::max(line.number, last_number_);
  line.blank_rows_before = std::exchange(blank_rows_, 0).value_or(0);
  return line;
}

JoinedLine LineJoiner::TakeOpenPart() {
  return {std::max(line_.number, last_number_), std::exchange(line_.text, {})};
}

}  // namespace ptyd::terminal
