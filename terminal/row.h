#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "terminal/pen.h"
#include "terminal/string_table.h"

// What a screen is made of: rows of cells, each with a glyph and a pen.
namespace ptyd::terminal {

// What one column shows: a code point, or one of these.
using Glyph = char32_t;
// Nothing was printed here. Unlike a space, it is no part of the text if it ends a line.
inline constexpr Glyph kBlank = 0;
// The second column of a wide character.
inline constexpr Glyph kContinuation = 0x110000;
// The end of a row, where a wide character did not fit. It is no part of the text.
inline constexpr Glyph kPadding = 0x110001;
// Plus the number of columns that the tab passed over. Only clean text keeps tabs.
inline constexpr Glyph kTab = 0x120000;
// Plus the id of a grapheme cluster in the StringTable.
inline constexpr Glyph kCluster = 0x130000;

inline bool IsBlank(Glyph glyph) { return glyph == kBlank || glyph == kPadding; }
inline bool IsTab(Glyph glyph) { return glyph >= kTab && glyph < kCluster; }

// A blank or a tab gives a space, and a continuation nothing.
void AppendGlyph(Glyph glyph, const StringTable& strings, std::string& text);

struct Cell {
  Glyph glyph : 31 = kBlank;
  // It has not been written since Emulator::MarkAllOld.
  Glyph old : 1 = 0;
  Pen pen;
};

// What clean text knows about a row. The emulator only moves it with the row.
struct RowNote {
  // The number of the line that was first written here, or 0.
  uint64_t number = 0;
  // A hash of the line that ends here, as a follower last got it, or 0.
  size_t handed_over = 0;
  // It was there before the place where reading began.
  bool before_start = false;
  // Text was printed over text, so spaces at its end may only have rubbed something out.
  bool overprinted = false;
};

// Ranges of columns leave out their end. `blank` is the pen of the blanks that appear. No change
// leaves half of a wide character behind.
struct Row {
  int size() const { return static_cast<int>(cells.size()); }
  Cell At(int col) const { return col < size() ? cells[col] : Cell(); }
  // Up to the last glyph.
  int TextWidth() const;
  // The columns that belong to its line: if it is wrapped, all of `cols` but padding.
  int WidthInLine(int cols) const;
  bool HasOldCells() const;

  // The cells of that range, for the caller to fill.
  Cell* Overwrite(int from, int to) {
    SplitWideAt(from);
    SplitWideAt(to);
    if (size() < to) cells.resize(to);
    return &cells[from];
  }
  void Erase(int from, int to, const Pen& blank);
  // A negative count moves the other way.
  void ShiftLeft(int from, int to, int count, const Pen& blank);
  void CopyFrom(const Row& source, int from, int to, int destination);
  // Makes it a new row, but keeps its memory.
  void Reset(int cols, const Pen& blank);

  void SplitWideAt(int col) {
    if (col > 0 && col < size() && cells[col].glyph == kContinuation) {
      cells[col - 1].glyph = cells[col].glyph = kBlank;
    }
  }

  // Only as far as the row is used.
  std::vector<Cell> cells;
  // Its line goes on in the next row.
  bool wrapped = false;
  RowNote note;
};

}  // namespace ptyd::terminal
