#include "terminal/reflow.h"

#include <algorithm>
#include <array>
#include <deque>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

namespace ptyd::terminal {
namespace {

// Rows that wrapping joined, as one.
struct LongRow {
  Row row;
  // Cells past this are blanks with a background, which get no row of their own.
  int width = 0;
  // The columns of the cursor and the saved cursor, if they are in it.
  std::array<std::optional<int>, 2> anchors;
};

class Reflower {
 public:
  Reflower(Grid& grid, Position& cursor, Position& saved, History& history, StringTable& strings)
      : cols_(grid.cols()), anchors_{&cursor, &saved}, history_(history), strings_(strings) {
    for (Row& row : grid.TakeRows()) rows_.push_back(std::move(row));
  }

  int height() const { return static_cast<int>(rows_.size()); }

  // As in xterm.js, old lines come back only if the cursor is in the last row.
  void Grow(int rows) {
    if (cursor().row == height() - 1) TakeBack(rows);
    rows_.resize(rows);
  }

  void Rewrap(int cols) {
    const int rows = height();
    while (height() > cursor().row + 1 && rows_.back().cells.empty() &&
           !rows_[height() - 2].wrapped) {
      rows_.pop_back();
    }
    const int rows_in_use = height();
    std::deque<LongRow> lines = JoinRows();
    cols_ = cols;
    for (const LongRow& line : lines) Wrap(line, rows_);
    // The text ends where it did, unless it needs more rows.
    TakeBack(rows_in_use);
    GiveUpTop(height() - std::clamp(height() - rows_above_, rows_in_use, rows));
    rows_.resize(rows);
  }

  // Rows below the cursor go first, and then those at the top.
  void Shrink(int rows) {
    GiveUpTop(cursor().row + 1 - rows);
    rows_.resize(rows);
  }

  Grid Finish() {
    rows_.back().wrapped = false;
    return {cols_, {std::make_move_iterator(rows_.begin()), std::make_move_iterator(rows_.end())}};
  }

 private:
  Position& cursor() { return *anchors_[0]; }

  // The start of the first line, if that is in the history, is part of the result.
  std::deque<LongRow> JoinRows() {
    std::deque<LongRow> lines(1);
    if (history_.last_line_is_open()) lines[0].row.cells = history_.TakeLastLine(strings_);
    cells_above_ = lines[0].row.size();
    for (int index = 0; index < height(); ++index) {
      Row& row = rows_[index];
      LongRow& line = lines.back();
      const int start = line.row.size();
      const int width = row.WidthInLine(cols_);
      line.width = start + width;
      for (size_t i = 0; i < anchors_.size(); ++i) {
        if (anchors_[i]->row == index) line.anchors[i] = start + anchors_[i]->col;
      }
      if (row.wrapped) row.cells.resize(width);
      line.row.cells.insert(line.row.cells.end(), row.cells.begin(), row.cells.end());
      if (line.row.note.number != 0) row.note.number = line.row.note.number;
      line.row.note = row.note;
      row.cells = std::vector<Cell>();
      if (!row.wrapped && index + 1 < height()) lines.emplace_back();
    }
    rows_.clear();
    return lines;
  }

  void Wrap(const LongRow& line, std::deque<Row>& rows) {
    int start = 0;
    do {
      Row& row = rows.emplace_back(Row{.note = line.row.note});
      const int end = FillRow(line.row, start, row);
      row.wrapped = end < line.width;
      if (!row.wrapped && row.At(cols_ - 1).glyph == kPadding) row.cells.pop_back();
      if (cells_above_ >= end && row.wrapped) ++rows_above_;
      for (size_t i = 0; i < anchors_.size(); ++i) {
        if (line.anchors[i].value_or(-1) < start) continue;
        const int col = *line.anchors[i] - start;
        const bool after_text = *line.anchors[i] == line.width;
        *anchors_[i] = {static_cast<int>(rows.size()) - 1,
                        std::min(col, after_text ? cols_ : cols_ - 1)};
      }
      start = end;
    } while (start < line.width);
    cells_above_ = 0;
  }

  // Returns where the next row starts.
  int FillRow(const Row& line, int start, Row& row) const {
    const int end = start + cols_;
    row.cells.assign(line.cells.begin() + start, line.cells.begin() + std::min(end, line.size()));
    if (line.At(end).glyph != kContinuation) return end;
    if (cols_ == 1) {
      row.cells[0].glyph = U'\uFFFD';
      return end + 1;
    }
    row.cells.back() = {.glyph = kPadding};
    return end - 1;
  }

  // Until there are so many rows, if the history has enough.
  void TakeBack(int rows) {
    const int before = height();
    while (height() < rows && !history_.empty()) {
      const bool open = history_.last_line_is_open();
      LongRow line = {.row = {.cells = history_.TakeLastLine(strings_)}};
      line.width = line.row.size();
      std::deque<Row> taken;
      Wrap(line, taken);
      taken.back().wrapped = open;
      if (open && taken.back().size() == cols_ - 1) taken.back().cells.push_back({kPadding});
      MoveAnchors(static_cast<int>(taken.size()));
      rows_.insert(rows_.begin(), taken.begin(), taken.end());
    }
    if (height() > before) GiveUpTop(height() - rows);
  }

  void GiveUpTop(int count) {
    for (count = std::min(count, cursor().row); count > 0; --count) {
      history_.Add(rows_.front(), cols_, strings_);
      rows_.pop_front();
      MoveAnchors(-1);
    }
  }

  void MoveAnchors(int down) {
    for (Position* anchor : anchors_) anchor->row = std::max(anchor->row + down, 0);
  }

  int cols_;
  std::deque<Row> rows_;
  std::array<Position*, 2> anchors_;
  // How much of the first line was in the history: in cells, and then in whole rows.
  int cells_above_ = 0;
  int rows_above_ = 0;
  History& history_;
  StringTable& strings_;
};

}  // namespace

void Reflow(Grid& grid, int cols, int rows, Position& cursor, Position& saved, History& history,
            StringTable& strings) {
  const bool rewraps = cols != grid.cols();
  Reflower reflower(grid, cursor, saved, history, strings);
  if (rows > reflower.height()) reflower.Grow(rows);
  if (rewraps) reflower.Rewrap(cols);
  if (rows < reflower.height()) reflower.Shrink(rows);
  grid = reflower.Finish();
}

void Crop(Grid& grid, int cols, int rows, Position& cursor) {
  const int excess = std::max(cursor.row + 1 - rows, 0);
  grid.ScrollUp(grid.whole(), excess, Pen());
  cursor = {cursor.row - excess, cols == grid.cols() ? cursor.col : std::min(cursor.col, cols - 1)};
  const int cols_before = grid.cols();
  std::vector<Row> kept = grid.TakeRows();
  kept.resize(rows);
  kept.back().wrapped = false;
  for (Row& row : kept) {
    row.Erase(cols, cols_before, Pen());
    if (cols != cols_before) row.wrapped = false;
  }
  grid = Grid(cols, std::move(kept));
}

}  // namespace ptyd::terminal
