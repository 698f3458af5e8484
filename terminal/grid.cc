#include "terminal/grid.h"

#include <algorithm>
#include <cstdlib>

namespace ptyd::terminal {

void Grid::ScrollUp(const Area& area, int count, const Pen& blank) {
  Grid& self = *this;
  const int height = area.bottom - area.top;
  const int moved = std::min(std::abs(count), height);
  const bool whole_rows = area.left == 0 && area.right == cols_;
  // Counts from the edge towards which the text moves.
  const auto nth = [&](int n) -> Row& {
    return self[count > 0 ? area.top + n : area.bottom - 1 - n];
  };
  if (area == whole()) {
    first_ = Index(count > 0 ? moved : height - moved);
  } else {
    for (int n = 0; n < height - moved; ++n) {
      if (whole_rows) std::swap(nth(n), nth(n + moved));
      if (!whole_rows) nth(n).CopyFrom(nth(n + moved), area.left, area.right, area.left);
    }
  }
  for (int n = height - moved; n < height; ++n) {
    if (whole_rows) nth(n).Reset(cols_, blank);
    if (!whole_rows) nth(n).Erase(area.left, area.right, blank);
  }
}

std::vector<Row> Grid::TakeRows() {
  std::rotate(rows_.begin(), rows_.begin() + first_, rows_.end());
  return std::move(rows_);
}

}  // namespace ptyd::terminal
