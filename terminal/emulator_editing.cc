// The Emulator's changes to cells.

#include <algorithm>
#include <vector>

#include "terminal/emulator.h"
#include "terminal/row_text.h"
#include "terminal/unicode.h"

namespace ptyd::terminal {

void Emulator::PrintAscii(std::string_view text) {
  for (; !text.empty() && !modes_.charsets().in_ascii(); text.remove_prefix(1)) {
    PrintCharacter(text.front());
  }
  while (!text.empty()) {
    if (cursor_.wrap_due && modes_.Has(kAutoWrap)) Wrap();
    const std::string_view part = text.substr(0, ColumnsToNextMargin());
    Cell* cell = ClaimCells(static_cast<int>(part.size()));
    for (const char byte : part) *cell++ = {.glyph = static_cast<Glyph>(byte), .pen = pen_};
    text.remove_prefix(part.size());
  }
}

bool Emulator::PrintCharacter(char32_t code_point) {
  if (IsC1Control(code_point)) return true;
  // After a shift for one character, the same byte would no longer print the same glyph.
  const bool shifted = modes_.charsets() != modes_.charsets().Lasting();
  code_point = modes_.charsets().Translate(code_point);
  const int width = CharacterWidth(code_point);
  const bool joined = MayJoin(code_point) && JoinToCluster(code_point);
  if (!joined && width > 0) Print(code_point, width);
  if (shifted) just_printed_ = false;
  return joined || width > 0;
}

void Emulator::Print(Glyph glyph, int width) {
  if (width > cols()) return Print(U'\uFFFD', 1);
  const bool wraps = modes_.Has(kAutoWrap);
  if (cursor_.wrap_due && wraps) Wrap();
  if (cursor_.at.col + width > Reach().right) {
    just_printed_ = false;
    if (!wraps) return;
    if (cursor_.at.col == cols() - 1) *cursor_row().Overwrite(cols() - 1, cols()) = {kPadding};
    Wrap();
  }
  Cell* cells = ClaimCells(width);
  cells[0] = {.glyph = glyph, .pen = pen_};
  if (width == 2) cells[1] = {.glyph = kContinuation, .pen = pen_};
}

// Makes room at the cursor, and moves it on.
Cell* Emulator::ClaimCells(int count) {
  const int col = cursor_.at.col;
  const int right = Reach().right;
  if (modes_.insert() && InMarginColumns()) cursor_row().ShiftLeft(col, right, -count, Pen());
  cursor_.wrap_due = col + count == right;
  cursor_.at.col = std::min(col + count, right - 1);
  just_printed_ = true;
  return cursor_row().Overwrite(col, col + count);
}

Position Emulator::BeforeCursor() const {
  const int col = cursor_.wrap_due ? cursor_.at.col : cursor_.at.col - 1;
  const bool wide = col > 0 && grid()[cursor_.at.row].At(col).glyph == kContinuation;
  return {cursor_.at.row, wide ? col - 1 : col};
}

bool Emulator::JoinToCluster(char32_t code_point) {
  const Position at = BeforeCursor();
  if (at.col < 0 || (!just_printed_ && CharacterWidth(code_point) > 0)) return false;
  if (strings_.wants_sweep()) SweepStrings();
  Row& row = cursor_row();
  const int width = row.At(at.col + 1).glyph == kContinuation ? 2 : 1;
  const Joined joined = JoinGlyph(row.At(at.col).glyph, width, code_point, strings_);
  if (joined.glyph == kBlank) return false;
  if (joined.width == width) {
    Cell& cell = *row.Overwrite(at.col, at.col + width);
    cell = {.glyph = joined.glyph, .pen = cell.pen};
    return true;
  }
  if (!just_printed_ || cols() == 1 || (cursor_.wrap_due && !modes_.Has(kAutoWrap))) return false;
  // It has become wide, and may now belong on the next row.
  MoveTo(at);
  if (modes_.insert()) DeleteCharacters(1);
  if (!modes_.insert()) row.Erase(at.col, at.col + 1, Pen());
  Print(joined.glyph, joined.width);
  return true;
}

void Emulator::Repeat(int count) {
  const Position at = BeforeCursor();
  const Glyph glyph = cursor_row().At(at.col).glyph;
  const int width = cursor_row().At(at.col + 1).glyph == kContinuation ? 2 : 1;
  // Once the screen is full, each further row of them changes only the scrollback.
  const int per_row = (margins_.right - margins_.left) / width;
  const int plenty = cols() * (rows() + 1);
  if (count > plenty) count = plenty + (count - plenty) % per_row;
  for (; count > 0; --count) Print(glyph, width);
  just_printed_ = false;
}

void Emulator::EraseCells(int row, int from, int to, bool selective) {
  Row& cells = grid()[row];
  for (int col = from; selective && col < std::min(to, cells.size()); ++col) {
    if (!cells.cells[col].pen.is_protected()) continue;
    cells.Erase(from, col, pen_.ForErasing());
    from = col + 1;
  }
  cells.Erase(from, to, pen_.ForErasing());
  if (to == cols()) cells.wrapped = false;
}

// Erasing to the right does not part the row from the one above, even in the first column: that is
// how shells tidy up after they wrap a command.
void Emulator::EraseInLine(int part, bool selective) {
  if (part > 2) return;
  const Position at = cursor_.at;
  EraseCells(at.row, part == 0 ? at.col : 0, part == 1 ? at.col + 1 : cols(), selective);
  if (part == 2) EndLineAt(at.row - 1);
  cursor_.wrap_due = false;
}

void Emulator::EraseInDisplay(int part, bool selective) {
  if (part == 3) history_.Clear();
  if (part > 2) return;
  const Position at = cursor_.at;
  const int from = part == 0 ? at.row + 1 : 0;
  const int to = part == 1 ? at.row : rows();
  for (int row = from; row < to; ++row) EraseCells(row, 0, cols(), selective);
  if (from == 0) EndLineAt(-1);
  EraseInLine(part == 0 && at.col == 0 ? 2 : part, selective);
}

// A negative count inserts.
void Emulator::DeleteCharacters(int count) {
  if (!InMarginColumns()) return;
  cursor_row().ShiftLeft(cursor_.at.col, margins_.right, count, pen_.ForErasing());
  cursor_.wrap_due = false;
}

// A negative count inserts.
void Emulator::DeleteLines(int count) {
  if (!InMargins()) return;
  MoveRowsUp({cursor_.at.row, margins_.left, margins_.bottom, margins_.right}, count);
  Return();
}

// DECFRA fills a rectangle, DECERA erases one, and DECCRA copies one.
void Emulator::ApplyToRectangle(const Token& csi) {
  const Area origin = Addressable();
  const size_t first = csi.code == 'x' ? 1 : 0;
  const Area area = {origin.top + csi.Parameter(first, 1) - 1,
                     origin.left + csi.Parameter(first + 1, 1) - 1,
                     std::min(origin.top + csi.Parameter(first + 2, rows()), origin.bottom),
                     std::min(origin.left + csi.Parameter(first + 3, cols()), origin.right)};
  if (area.top >= area.bottom || area.left >= area.right) return;
  const auto glyph = static_cast<Glyph>(csi.Parameter(0));
  if (csi.code == 'x' && glyph >= ' ' && glyph <= '~') Fill(area, {.glyph = glyph, .pen = pen_});
  if (csi.code == 'z') Fill(area, {.pen = pen_.ForErasing()});
  if (csi.code != 'v') return;
  const int top = origin.top + csi.Parameter(5, 1) - 1;
  const int left = origin.left + csi.Parameter(6, 1) - 1;
  const int width = std::min(area.right - area.left, origin.right - left);
  const int height = std::min(area.bottom - area.top, origin.bottom - top);
  for (int n = 0; n < height && width > 0; ++n) {
    // In the order in which no row is overwritten before it is copied.
    const int offset = top > area.top ? height - 1 - n : n;
    const Row source = grid()[area.top + offset];
    grid()[top + offset].CopyFrom(source, area.left, area.left + width, left);
  }
}

void Emulator::Fill(const Area& area, const Cell& cell) {
  for (int row = area.top; row < area.bottom; ++row) {
    std::fill_n(grid()[row].Overwrite(area.left, area.right), area.right - area.left, cell);
  }
}

}  // namespace ptyd::terminal
