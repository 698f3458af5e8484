#pragma once

#include <array>
#include <bitset>
#include <string_view>

#include "terminal/charsets.h"
#include "terminal/grid.h"
#include "terminal/history.h"
#include "terminal/labels.h"
#include "terminal/modes.h"
#include "terminal/pen.h"
#include "terminal/scanner.h"
#include "terminal/string_table.h"

namespace ptyd::terminal {

inline constexpr int kWidestScreen = 1000;
using TabStops = std::bitset<kWidestScreen>;
TabStops DefaultTabStops();

struct Cursor {
  Position at;
  // The last column was just written. The cursor stays on it, and the next character wraps.
  bool wrap_due = false;

  bool operator==(const Cursor&) const = default;
};

// What DECSC saves. Each screen has one.
struct SavedCursor {
  Cursor cursor;
  Pen pen;
  Charsets charsets;
  bool origin_mode = false;

  bool operator==(const SavedCursor&) const = default;
};

// A terminal without a display, which behaves as xterm does. Every view of a session comes from it:
// ptyd-screen's (screen_model.h) and clean text (clean_text.h). Apply() each token, and read the
// result from grid(). Rows that scroll off the main screen go to the History.
//
// Its memory is bounded by the screen's size, and so is the work that one token can cause.
//
//   emulator.cc           which token does what, and the two screens
//   emulator_cursor.cc    moving the cursor, and scrolling
//   emulator_editing.cc   printing, erasing, inserting and deleting
class Emulator {
 public:
  Emulator(int cols, int rows, History& history);

  void Apply(const Token& token);
  void Resize(int cols, int rows);

  // Parts of Apply, for a caller that treats some tokens in its own way. PrintCharacter gives false
  // for a mark that has nothing to combine with, and so does not show.
  void PrintAscii(std::string_view text);
  bool PrintCharacter(char32_t code_point);
  void Print(Glyph glyph, int width);
  // How many columns lie before the next side margin or the edge, where printing acts differently.
  int ColumnsToNextMargin() const;
  void MoveTo(Position position);
  int NextTabStop() const;

  // Sets `old` in every cell. Whatever then writes or erases a cell clears that.
  void MarkAllOld();
  bool ShowsOldCells() const;

  int cols() const { return grids_[0].cols(); }
  int rows() const { return grids_[0].rows(); }
  bool on_alternate() const { return on_alternate_; }
  // The screen that is showing.
  const Grid& grid() const { return grids_[on_alternate_]; }
  Grid& grid() { return grids_[on_alternate_]; }
  const Grid& main_grid() const { return grids_[0]; }
  Grid& main_grid() { return grids_[0]; }
  const StringTable& strings() const { return strings_; }

  const Cursor& cursor() const { return cursor_; }
  // Where it is on the main screen, or was when that last showed.
  const Cursor& main_cursor() const { return on_alternate_ ? left_main_at_ : cursor_; }
  const SavedCursor& saved_cursor(bool alternate) const { return saved_[alternate]; }
  // Whether the last token printed the glyph before the cursor. Only then can the next one repeat
  // it, or add a character with a width of its own to its cluster.
  bool just_printed() const { return just_printed_; }
  // Where that glyph starts. The column is negative if there is none.
  Position BeforeCursor() const;

  const Pen& pen() const { return pen_; }
  const Modes& modes() const { return modes_; }
  const Labels& labels() const { return labels_; }
  const TabStops& tab_stops() const { return tab_stops_; }
  // The part of the screen that scrolls.
  const Area& margins() const { return margins_; }
  // Where positions count from, in origin mode or not.
  Area Addressable() const { return modes_.Has(kOriginMode) ? margins_ : grid().whole(); }

  // Whether text is printed as it is, and each line of it moves down and scrolls the whole screen.
  bool IsReadyForPlainText() const;

 private:
  Row& cursor_row() { return grid()[cursor_.at.row]; }

  // emulator.cc
  void ApplyControl(char control);
  void ApplyEscape(const Token& token);
  void ApplyCsi(const Token& token);
  bool ApplyMove(const Token& csi);
  void ApplyEdit(const Token& csi);
  void ApplyPrivateMode(int mode, bool on);
  void SetMargins(const Token& csi);
  void UpdateMargins();
  void SaveCursor();
  void RestoreCursor();
  void SwitchScreen(bool alternate);
  void SoftReset();
  void Reset();
  void SweepStrings();

  // emulator_cursor.cc
  bool InMarginColumns() const;
  bool InMargins() const;
  // How far the cursor can go from where it is.
  Area Reach() const;
  void Address(int row, int col);
  void MoveBy(int down, int right);
  void MoveBack(int count);
  void Return();
  void Tab(int count);
  void Index();
  void ReverseIndex();
  void IndexSideways(int right);
  void Wrap();
  // A negative count scrolls the other way.
  void ScrollUp(int count);
  void MoveRowsUp(const Area& area, int count);
  void MoveColumnsLeft(int from_col, int count);
  void EndLineAt(int row);

  // emulator_editing.cc
  bool JoinToCluster(char32_t code_point);
  Cell* ClaimCells(int count);
  void Repeat(int count);
  void EraseCells(int row, int from, int to, bool selective);
  void EraseInLine(int part, bool selective);
  void EraseInDisplay(int part, bool selective);
  void DeleteCharacters(int count);
  void DeleteLines(int count);
  void ApplyToRectangle(const Token& csi);
  void Fill(const Area& area, const Cell& cell);

  History& history_;
  // The main screen, and the alternate one.
  std::array<Grid, 2> grids_;
  std::array<SavedCursor, 2> saved_;
  bool on_alternate_ = false;
  StringTable strings_;

  Cursor cursor_;
  Cursor left_main_at_;
  bool just_printed_ = false;
  Pen pen_;
  Modes modes_;
  // Those of `modes_`, fitted to the screen.
  Area margins_;
  TabStops tab_stops_ = DefaultTabStops();
  Labels labels_;
};

}  // namespace ptyd::terminal
