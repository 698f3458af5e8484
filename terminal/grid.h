#pragma once

#include <utility>
#include <vector>

#include "terminal/pen.h"
#include "terminal/row.h"

namespace ptyd::terminal {

// Counted from 0.
struct Position {
  int row = 0;
  int col = 0;

  bool operator==(const Position&) const = default;
};

// A rectangle of cells. It leaves out `bottom` and `right`.
struct Area {
  int top = 0;
  int left = 0;
  int bottom = 0;
  int right = 0;

  bool operator==(const Area&) const = default;
};

// The rows of one screen. They form a ring, so that scrolling the whole of it moves nothing.
class Grid {
 public:
  Grid(int cols, int rows) : cols_(cols), rows_(rows) {}
  Grid(int cols, std::vector<Row> rows) : cols_(cols), rows_(std::move(rows)) {}

  int cols() const { return cols_; }
  int rows() const { return static_cast<int>(rows_.size()); }
  Area whole() const { return {0, 0, rows(), cols_}; }

  Row& operator[](int row) { return rows_[Index(row)]; }
  const Row& operator[](int row) const { return rows_[Index(row)]; }

  // A negative count moves the other way. `blank` is the pen of the blanks that appear.
  void ScrollUp(const Area& area, int count, const Pen& blank);

  // From the top. The grid is of no use afterwards.
  std::vector<Row> TakeRows();

 private:
  int Index(int row) const { return first_ + row - (first_ + row < rows() ? 0 : rows()); }

  int cols_;
  std::vector<Row> rows_;
  int first_ = 0;
};

}  // namespace ptyd::terminal
