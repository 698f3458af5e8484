#include "terminal/emulator.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "terminal/reflow.h"
#include "terminal/row_text.h"

namespace ptyd::terminal {
namespace {

constexpr int kColumnsMode = 3;
constexpr int kSaveCursorMode = 1048;

// As reflow.h wants it.
Position PastTheWrap(const Cursor& cursor) {
  return {cursor.at.row, cursor.at.col + (cursor.wrap_due ? 1 : 0)};
}

Cursor CursorOn(const Grid& grid, Position position) {
  return {{std::min(position.row, grid.rows() - 1), std::min(position.col, grid.cols() - 1)},
          position.col == grid.cols()};
}

}  // namespace

TabStops DefaultTabStops() {
  static const TabStops kEveryEighth = [] {
    TabStops stops;
    for (size_t col = 8; col < stops.size(); col += 8) stops.set(col);
    return stops;
  }();
  return kEveryEighth;
}

Emulator::Emulator(int cols, int rows, History& history)
    : history_(history), grids_{Grid(cols, rows), Grid(cols, rows)}, margins_(grid().whole()) {}

void Emulator::Apply(const Token& token) {
  if (token.kind == Token::kText) return PrintAscii(token.text);
  if (token.kind == Token::kCharacter) return static_cast<void>(PrintCharacter(token.code_point));
  const bool could_repeat = std::exchange(just_printed_, false);
  if (token.IsCsi('b') && could_repeat) Repeat(token.Parameter(0, 1));
  if (strings_.wants_sweep()) SweepStrings();
  if (ApplyToPen(token, strings_, pen_)) return;
  // Whether margins are valid depends on the size, which Modes does not know.
  if (token.IsCsi('r') || (token.IsCsi('s') && modes_.Has(kSideMargins))) return SetMargins(token);
  modes_.Apply(token);
  if (token.kind == Token::kControl) return ApplyControl(token.code);
  if (token.kind == Token::kEscape) return ApplyEscape(token);
  if (token.kind == Token::kCsi) ApplyCsi(token);
  labels_.Apply(token);
}

void Emulator::ApplyControl(char control) {
  if (control == '\r') Return();
  if (control == '\b') MoveBack(1);
  if (control == '\t') Tab(1);
  if (control == '\n' || control == '\v' || control == '\f') {
    Index();
    if (modes_.newline()) Return();
  }
}

void Emulator::ApplyEscape(const Token& token) {
  if (token.intermediate == '#' && token.code == '8') {
    modes_.SetPrivate(kOriginMode, false);
    modes_.ClearMargins();
    UpdateMargins();
    MoveTo({0, 0});
    EraseInDisplay(2, /*selective=*/false);
    return Fill(grid().whole(), {.glyph = 'E'});
  }
  if (token.intermediate != 0) return;
  // clang-format off
  switch (token.code) {
    case '6': return IndexSideways(-1);
    case '7': return SaveCursor();
    case '8': return RestoreCursor();
    case '9': return IndexSideways(1);
    case 'D': return Index();
    case 'E': Index(); return Return();
    case 'H': tab_stops_.set(cursor_.at.col); return;
    case 'M': return ReverseIndex();
    case 'c': return Reset();
    default:  return;
  }
  // clang-format on
}

void Emulator::ApplyCsi(const Token& token) {
  const int count = token.Parameter(0, 1);
  if (token.leader == 0 && token.intermediate == 0) {
    if (!ApplyMove(token)) ApplyEdit(token);
  } else if (token.IsCsi('h', '?') || token.IsCsi('l', '?')) {
    UpdateMargins();
    for (size_t i = 0; i < token.parameter_count; ++i) {
      ApplyPrivateMode(token.Parameter(i), token.code == 'h');
    }
  } else if (token.IsCsi('J', '?')) {
    EraseInDisplay(token.Parameter(0), /*selective=*/true);
  } else if (token.IsCsi('K', '?')) {
    EraseInLine(token.Parameter(0), /*selective=*/true);
  } else if (token.IsCsi('@', 0, ' ') || token.IsCsi('A', 0, ' ')) {
    MoveColumnsLeft(margins_.left, token.code == '@' ? count : -count);
  } else if (token.IsCsi('~', 0, '\'') || token.IsCsi('}', 0, '\'')) {
    MoveColumnsLeft(cursor_.at.col, token.code == '~' ? count : -count);
  } else if (token.IsCsi(token.code, 0, '$')) {
    ApplyToRectangle(token);
  } else if (token.IsCsi('p', 0, '!')) {
    SoftReset();
  } else if (token.IsCsi('W', '?') && token.Parameter(0) == 5) {
    tab_stops_ = DefaultTabStops();
  }
}

bool Emulator::ApplyMove(const Token& csi) {
  const int count = csi.Parameter(0, 1);
  const Area origin = Addressable();
  const int row = cursor_.at.row - origin.top;
  const int col = cursor_.at.col - origin.left;
  // clang-format off
  switch (csi.code) {
    case 'A': MoveBy(-count, 0); break;
    case 'B': MoveBy(count, 0); break;
    case 'C': MoveBy(0, count); break;
    case 'D': MoveBack(count); break;
    case 'E': MoveBy(count, 0); Return(); break;
    case 'F': MoveBy(-count, 0); Return(); break;
    case 'G':
    case '`': Address(row, count - 1); break;
    case 'H':
    case 'f': Address(count - 1, csi.Parameter(1, 1) - 1); break;
    case 'I': Tab(count); break;
    case 'Z': Tab(-count); break;
    case 'a': Address(row, col + count); break;
    case 'd': Address(count - 1, col); break;
    case 'e': Address(row + count, col); break;
    case 's': SaveCursor(); break;
    case 'u': RestoreCursor(); break;
    default:  return false;
  }
  // clang-format on
  return true;
}

void Emulator::ApplyEdit(const Token& csi) {
  const int count = csi.Parameter(0, 1);
  const int col = cursor_.at.col;
  switch (csi.code) {
    case '@':
      return DeleteCharacters(-count);
    case 'P':
      return DeleteCharacters(count);
    case 'J':
      return EraseInDisplay(csi.Parameter(0), /*selective=*/false);
    case 'K':
      return EraseInLine(csi.Parameter(0), /*selective=*/false);
    case 'L':
      return DeleteLines(-count);
    case 'M':
      return DeleteLines(count);
    case 'S':
      return ScrollUp(count);
    case 'T':
      // With other parameters it is about the mouse.
      if (csi.parameter_count == 0 || (csi.parameter_count == 1 && csi.Parameter(0) > 0))
        ScrollUp(-count);
      return;
    case 'X':
      cursor_.wrap_due = false;
      return EraseCells(cursor_.at.row, col, std::min(col + count, cols()), /*selective=*/false);
    case 'g':
      if (csi.Parameter(0) == 0) tab_stops_.reset(col);
      if (csi.Parameter(0) == 3) tab_stops_.reset();
      return;
    default:
      return;
  }
}

void Emulator::ApplyPrivateMode(int mode, bool on) {
  if (mode == kOriginMode) Address(0, 0);
  if (mode == kColumnsMode) {
    modes_.ClearMargins();
    UpdateMargins();
    MoveTo({0, 0});
    EraseInDisplay(2, /*selective=*/false);
  }
  const bool with_cursor = mode == kSaveCursorMode || mode == kAlternateScreen;
  if (with_cursor && on) SaveCursor();
  if (IsAlternateScreenMode(mode)) SwitchScreen(on);
  if (mode == kAlternateScreen && on) EraseInDisplay(2, /*selective=*/false);
  if (with_cursor && !on) RestoreCursor();
}

void Emulator::SetMargins(const Token& csi) {
  const int size = csi.code == 'r' ? rows() : cols();
  if (csi.Parameter(0, 1) >= std::min(csi.Parameter(1, size), size)) return;
  modes_.Apply(csi);
  UpdateMargins();
  Address(0, 0);
}

void Emulator::UpdateMargins() {
  const Margins& vertical = modes_.row_margins();
  const Margins& sides = modes_.column_margins();
  margins_ = {vertical.before, sides.before, vertical.End(rows()), sides.End(cols())};
  if (cursor_.at.col != Reach().right - 1) cursor_.wrap_due = false;
}

void Emulator::SaveCursor() {
  SavedCursor& saved = saved_[on_alternate_];
  saved = {cursor_, pen_, modes_.charsets().Lasting(), modes_.Has(kOriginMode)};
  saved.pen.set_link(0);
  if (cursor_.at.col != cols() - 1) saved.cursor.wrap_due = false;
}

void Emulator::RestoreCursor() {
  const SavedCursor& saved = saved_[on_alternate_];
  const StringTable::Id link = pen_.link();
  pen_ = saved.pen;
  pen_.set_link(link);
  modes_.charsets() = saved.charsets;
  modes_.SetPrivate(kOriginMode, saved.origin_mode);
  const Area origin = Addressable();
  Address(saved.cursor.at.row - origin.top, saved.cursor.at.col - origin.left);
  cursor_.wrap_due = saved.cursor.wrap_due && cursor_.at.col == cols() - 1;
}

void Emulator::SwitchScreen(bool alternate) {
  left_main_at_ = main_cursor();
  if (alternate != on_alternate_) grids_[1] = Grid(cols(), rows());
  on_alternate_ = alternate;
}

void Emulator::SoftReset() {
  UpdateMargins();
  pen_ = Pen();
  saved_[on_alternate_] = {};
}

void Emulator::Reset() {
  SwitchScreen(/*alternate=*/false);
  SoftReset();
  saved_ = {};
  tab_stops_ = DefaultTabStops();
  MoveTo({0, 0});
  EraseInDisplay(2, /*selective=*/false);
}

void Emulator::Resize(int cols, int rows) {
  if (cols == this->cols() && rows == this->rows()) return;
  if (cursor_.at.col != this->cols() - 1) cursor_.wrap_due = false;
  Position on_main = PastTheWrap(main_cursor());
  Position on_alternate = on_alternate_ ? PastTheWrap(cursor_) : Position();
  Position saved = PastTheWrap(saved_[0].cursor);
  Reflow(grids_[0], cols, rows, on_main, saved, history_, strings_);
  Crop(grids_[1], cols, rows, on_alternate);
  left_main_at_ = CursorOn(grid(), on_main);
  cursor_ = on_alternate_ ? CursorOn(grid(), on_alternate) : left_main_at_;
  // Home stays home: it is where a cursor goes that was never saved.
  if (on_alternate_ || saved_[0].cursor != Cursor()) saved_[0].cursor = CursorOn(grid(), saved);
  saved_[1].cursor = {CursorOn(grid(), saved_[1].cursor.at).at};
  just_printed_ = false;
  modes_.ClearMargins();
  UpdateMargins();
  SweepStrings();
}

void Emulator::MarkAllOld() {
  for (int screen = 0; screen <= on_alternate_; ++screen) {
    for (int row = 0; row < rows(); ++row) {
      grids_[screen][row].cells.resize(cols());
      for (Cell& cell : grids_[screen][row].cells) cell.old = 1;
    }
  }
}

bool Emulator::ShowsOldCells() const {
  for (int row = 0; row < rows(); ++row) {
    if (grid()[row].HasOldCells()) return true;
  }
  return false;
}

bool Emulator::IsReadyForPlainText() const {
  return margins_ == grid().whole() && modes_.charsets().in_ascii() && modes_.Has(kAutoWrap) &&
         !modes_.Has(kReverseWrap);
}

void Emulator::SweepStrings() {
  std::vector<bool> used(strings_.id_limit());
  used[pen_.link()] = true;
  for (const Grid& grid : grids_) {
    for (int row = 0; row < grid.rows(); ++row) {
      for (const Cell& cell : grid[row].cells) {
        used[cell.pen.link()] = true;
        if (cell.glyph >= kCluster) used[cell.glyph - kCluster] = true;
      }
    }
  }
  strings_.Keep(used);
}

}  // namespace ptyd::terminal
