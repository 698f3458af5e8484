// The Emulator's cursor and scrolling.

#include <algorithm>

#include "terminal/emulator.h"

namespace ptyd::terminal {

bool Emulator::InMarginColumns() const {
  return cursor_.at.col >= margins_.left && cursor_.at.col < margins_.right;
}

bool Emulator::InMargins() const {
  return InMarginColumns() && cursor_.at.row >= margins_.top && cursor_.at.row < margins_.bottom;
}

// A margin stops a cursor that comes from inside, and lets in one that comes from outside.
Area Emulator::Reach() const {
  return {.top = cursor_.at.row >= margins_.top ? margins_.top : 0,
          .left = cursor_.at.col >= margins_.left ? margins_.left : 0,
          .bottom = cursor_.at.row < margins_.bottom ? margins_.bottom : rows(),
          .right = cursor_.at.col < margins_.right ? margins_.right : cols()};
}

int Emulator::ColumnsToNextMargin() const {
  return (cursor_.at.col < margins_.left ? margins_.left : Reach().right) - cursor_.at.col;
}

void Emulator::MoveTo(Position position) {
  cursor_ = {position};
  just_printed_ = false;
}

void Emulator::Address(int row, int col) {
  const Area area = Addressable();
  MoveTo({std::clamp(area.top + row, area.top, area.bottom - 1),
          std::clamp(area.left + col, area.left, area.right - 1)});
}

void Emulator::MoveBy(int down, int right) {
  const Area reach = Reach();
  MoveTo({std::clamp(cursor_.at.row + down, reach.top, reach.bottom - 1),
          std::clamp(cursor_.at.col + right, reach.left, reach.right - 1)});
}

// With reverse wrap, the rows form one ring.
void Emulator::MoveBack(int count) {
  if (!modes_.Has(kReverseWrap) || !modes_.Has(kAutoWrap)) return MoveBy(0, -count);
  if (cursor_.wrap_due) --count;
  const int left = Reach().left;
  if (cursor_.at.col - count >= left) return MoveBy(0, -count);
  const int width = margins_.right - left;
  const int rows_up = (left - (cursor_.at.col - count) + width - 1) / width;
  const Area area = Addressable();
  const int height = area.bottom - area.top;
  MoveTo({area.top + (cursor_.at.row - area.top + height - rows_up % height) % height,
          cursor_.at.col - count + rows_up * width});
}

void Emulator::Return() { MoveTo({cursor_.at.row, Reach().left}); }

int Emulator::NextTabStop() const {
  const int last = Reach().right - 1;
  int col = std::min(cursor_.at.col + 1, last);
  while (col < last && !tab_stops_[col]) ++col;
  return col;
}

// A tab leaves a wrap that is due as it is.
void Emulator::Tab(int count) {
  for (count = std::min(count, cols()); count > 0; --count) cursor_.at.col = NextTabStop();
  const int first = Addressable().left;
  while (count < 0 && cursor_.at.col > first) {
    MoveTo({cursor_.at.row, cursor_.at.col - 1});
    if (tab_stops_[cursor_.at.col]) ++count;
  }
}

void Emulator::Index() {
  if (cursor_.at.row == margins_.bottom - 1 && InMarginColumns()) ScrollUp(1);
  MoveBy(1, 0);
}

void Emulator::ReverseIndex() {
  if (cursor_.at.row == margins_.top && InMarginColumns()) ScrollUp(-1);
  MoveBy(-1, 0);
}

void Emulator::IndexSideways(int right) {
  const int edge = right > 0 ? margins_.right - 1 : margins_.left;
  if (cursor_.at.col == edge) return MoveColumnsLeft(margins_.left, right);
  if (right < 0) return MoveBack(1);
  MoveBy(0, 1);
}

void Emulator::Wrap() {
  const bool stuck = cursor_.at.row == rows() - 1 && margins_.bottom < rows();
  if (!stuck && margins_.left == 0 && margins_.right == cols()) cursor_row().wrapped = true;
  Index();
  cursor_.at.col = margins_.left;
}

void Emulator::ScrollUp(int count) {
  const bool from_top = margins_.top == 0 && margins_.left == 0 && margins_.right == cols();
  if (count < 0 || !from_top) return MoveRowsUp(margins_, count);
  count = std::min(count, margins_.bottom);
  // Only the program knows what a full screen should show, so scrolling it is no fresh start.
  const bool stays_old = on_alternate_ && grid()[0].HasOldCells();
  for (int row = 0; row < count && !on_alternate_; ++row) {
    history_.Add(grid()[row], cols(), strings_);
  }
  grid().ScrollUp(margins_, count, pen_.ForErasing());
  if (stays_old) grid()[margins_.bottom - 1].Overwrite(cols() - 1, cols())->old = 1;
}

// The rows that go are lost, and so the lines that crossed the area's edges end there.
void Emulator::MoveRowsUp(const Area& area, int count) {
  grid().ScrollUp(area, count, pen_.ForErasing());
  if (area.left > 0 || area.right < cols()) return;
  EndLineAt(area.top - 1);
  EndLineAt(area.bottom - 1);
}

void Emulator::MoveColumnsLeft(int from_col, int count) {
  if (!InMargins()) return;
  for (int row = margins_.top; row < margins_.bottom; ++row) {
    grid()[row].ShiftLeft(from_col, margins_.right, count, pen_.ForErasing());
  }
}

// Row -1 is the last of the history.
void Emulator::EndLineAt(int row) {
  if (row >= 0) grid()[row].wrapped = false;
  if (row < 0 && !on_alternate_) history_.EndLine();
}

}  // namespace ptyd::terminal
