#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "terminal/grid.h"
#include "terminal/modes.h"
#include "terminal/pen.h"
#include "terminal/scanner.h"

struct VTerm;
struct VTermState;

namespace ptyd::terminal {

inline constexpr size_t kScrollbackLines = 200;
inline constexpr int kTallestScreen = 1000;

// A terminal without a display: Apply() each token, and read the result from grid().
//
// libvterm's state layer moves the cursor, wraps and scrolls. It never gets the program's own
// bytes, because some releases overrun an array on many parameters, loop on a repeat, or restore a
// cursor outside the screen. We write the few sequences that it needs ourselves. We also keep the
// cells, because libvterm's cannot show the main screen while the alternate one is in use.
class Emulator {
 public:
  Emulator(int cols, int rows);
  // libvterm holds its address.
  Emulator(const Emulator&) = delete;
  Emulator& operator=(const Emulator&) = delete;
  ~Emulator();

  void Apply(const Token& token);
  // Lines are cut, not wrapped anew.
  void Resize(int cols, int rows);
  // Stands for output that was left out because it only printed and scrolled: takes the pen that it
  // ended with, and goes to the start of the line.
  void SkipTo(const Pen& pen);

  const Modes& modes() const { return modes_; }
  const Pen& pen() const { return pen_; }
  const Grid& grid() const { return on_alternate_ ? alternate_ : main_; }
  Position cursor() const;

  // Oldest first, with their colours.
  const std::deque<std::string>& scrollback() const { return scrollback_; }
  // Output that takes a blank terminal of this size to this state.
  std::string Redraw(bool ansi) const;

 private:
  struct Callbacks;
  struct SavedCursor {
    Position position;
    Pen pen;
  };

  Grid& active() { return on_alternate_ ? alternate_ : main_; }

  void ApplyCharacter(const Token& token);
  void ApplyEscape(const Token& token);
  void ApplyCsi(const Token& token);
  void ApplyPrivateMode(int mode, bool on);
  void Forward(const Token& csi);
  void Print(const Glyph& glyph, int width);
  void Write(std::string_view bytes);
  void MoveTo(Position position);
  void Restore(const SavedCursor& saved);
  void SwitchScreen(bool alternate, bool with_cursor);
  void SoftReset();
  void Reset();
  void FitRows(Grid& grid, int rows, Position& cursor);
  void SaveInScrollback(int rows);
  std::string CursorTo(Position position) const;

  Grid main_;
  Grid alternate_;
  bool on_alternate_ = false;
  std::deque<std::string> scrollback_;
  Modes modes_;
  Pen pen_;
  std::optional<SavedCursor> saved_;
  // Where the main screen's cursor was when the alternate screen came up.
  SavedCursor left_main_;

  // libvterm's table of widths is old, so it is given a stand-in of the right width. This is the
  // real character, while libvterm places the stand-in.
  std::optional<Glyph> stood_in_for_;
  Glyph last_glyph_;
  int last_width_ = 0;
  // The last column was just written: the cursor counts as being past it.
  bool at_margin_ = false;
  bool deleting_lines_ = false;

  std::unique_ptr<VTerm, void (*)(VTerm*)> vterm_;
  VTermState* state_;
};

}  // namespace ptyd::terminal
