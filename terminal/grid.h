#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "terminal/pen.h"
#include "terminal/unicode.h"

namespace ptyd::terminal {

// Counted from 0.
struct Position {
  int row = 0;
  int col = 0;
};

// The cells of one screen. A row takes memory only as far as it is used, and scrolling moves no
// cell. Whatever lies outside the screen is ignored.
class Grid {
 public:
  Grid(int cols, int rows) : cols_(cols), rows_(rows) {}

  int cols() const { return cols_; }
  int rows() const { return static_cast<int>(rows_.size()); }

  // Cuts or extends it at the right and the bottom.
  void Resize(int cols, int rows);

  void Put(Position at, const Glyph& glyph, int width, const Pen& pen);
  void AddMark(Position at, std::string_view mark);

  // Ranges leave out their end. `pen` is that of the blanks which appear.
  void Erase(int row, int from_col, int to_col, const Pen& pen);
  // A negative count moves the other way.
  void ScrollUp(int from_row, int to_row, int count, const Pen& pen);
  void ShiftLeft(Position from, int count, const Pen& pen);

  // Without trailing blanks. With `ansi`, it starts and ends in the default pen.
  std::string Render(int row, bool ansi) const;
  // The SGR sequence for its pen, and its character.
  std::string RenderCell(Position at) const;

 private:
  struct Cell {
    Glyph glyph;
    Pen pen;
  };
  using Row = std::vector<Cell>;

  bool Contains(Position at) const;
  static void Extend(Row& row, int cols);
  static void SplitWideAt(Row& row, int col);

  int cols_;
  std::vector<Row> rows_;
};

}  // namespace ptyd::terminal
