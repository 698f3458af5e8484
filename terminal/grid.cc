#include "terminal/grid.h"

#include <algorithm>
#include <cstdlib>
#include <iterator>

namespace ptyd::terminal {

void Grid::Resize(int cols, int rows) {
  cols_ = cols;
  rows_.resize(rows);
  for (Row& row : rows_) {
    SplitWideAt(row, cols);
    if (std::ssize(row) > cols) row.resize(cols);
  }
}

void Grid::Put(Position at, const Glyph& glyph, int width, const Pen& pen) {
  if (!Contains(at) || at.col + width > cols_) return;
  Row& row = rows_[at.row];
  SplitWideAt(row, at.col);
  SplitWideAt(row, at.col + width);
  Extend(row, at.col + width);
  row[at.col] = {glyph, pen};
  if (width == 2) row[at.col + 1] = {Glyph::Continuation(), pen};
}

void Grid::AddMark(Position at, std::string_view mark) {
  if (!Contains(at) || at.col >= std::ssize(rows_[at.row])) return;
  Row& row = rows_[at.row];
  Glyph& glyph = row[at.col > 0 && row[at.col].glyph.continuation() ? at.col - 1 : at.col].glyph;
  if (!glyph.blank()) glyph.Append(mark);
}

void Grid::Erase(int row, int from_col, int to_col, const Pen& pen) {
  to_col = std::min(to_col, cols_);
  if (!Contains({row, from_col}) || to_col <= from_col) return;
  Row& cells = rows_[row];
  SplitWideAt(cells, from_col);
  SplitWideAt(cells, to_col);
  if (pen == Pen() && to_col >= std::ssize(cells)) {
    if (from_col < std::ssize(cells)) cells.resize(from_col);
    return;
  }
  Extend(cells, to_col);
  std::fill(cells.begin() + from_col, cells.begin() + to_col, Cell{Glyph(), pen});
}

void Grid::ScrollUp(int from_row, int to_row, int count, const Pen& pen) {
  to_row = std::min(to_row, rows());
  if (from_row < 0 || to_row <= from_row) return;
  const int moved = std::min(std::abs(count), to_row - from_row);
  const int middle = count > 0 ? from_row + moved : to_row - moved;
  std::rotate(rows_.begin() + from_row, rows_.begin() + middle, rows_.begin() + to_row);
  const int first_new = count > 0 ? to_row - moved : from_row;
  for (int row = first_new; row < first_new + moved; ++row) Erase(row, 0, cols_, pen);
}

void Grid::ShiftLeft(Position from, int count, const Pen& pen) {
  if (!Contains(from)) return;
  Row& row = rows_[from.row];
  const int moved = std::min(std::abs(count), cols_ - from.col);
  const int middle = count > 0 ? from.col + moved : cols_ - moved;
  Extend(row, cols_);
  SplitWideAt(row, from.col);
  SplitWideAt(row, middle);
  std::rotate(row.begin() + from.col, row.begin() + middle, row.end());
  const int first_new = count > 0 ? cols_ - moved : from.col;
  Erase(from.row, first_new, first_new + moved, pen);
}

std::string Grid::Render(int row, bool ansi) const {
  std::string text;
  Pen pen;
  size_t shown = 0;
  for (const Cell& cell : rows_[row]) {
    if (ansi && cell.pen != pen) text += (pen = cell.pen).Sgr();
    cell.glyph.AppendTo(text);
    if (pen != Pen() || !text.ends_with(' ')) shown = text.size();
  }
  text.resize(shown);
  if (text.find(kEsc) != std::string::npos) text += Pen().Sgr();
  return text;
}

std::string Grid::RenderCell(Position at) const {
  if (!Contains(at) || at.col >= std::ssize(rows_[at.row])) return "";
  const Cell& cell = rows_[at.row][at.col];
  std::string text = cell.pen.Sgr();
  cell.glyph.AppendTo(text);
  return text;
}

bool Grid::Contains(Position at) const {
  return at.row >= 0 && at.row < rows() && at.col >= 0 && at.col < cols_;
}

void Grid::Extend(Row& row, int cols) {
  if (std::ssize(row) < cols) row.resize(cols);
}

// Half of a wide character cannot be shown.
void Grid::SplitWideAt(Row& row, int col) {
  if (col <= 0 || col >= std::ssize(row) || !row[col].glyph.continuation()) return;
  row[col - 1].glyph = row[col].glyph = Glyph();
}

}  // namespace ptyd::terminal
