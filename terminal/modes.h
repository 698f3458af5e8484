#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "terminal/charsets.h"
#include "terminal/scanner.h"

namespace ptyd::terminal {

// DEC private modes, by their numbers.
inline constexpr int kApplicationCursorKeys = 1;
inline constexpr int kOriginMode = 6;
inline constexpr int kAutoWrap = 7;
inline constexpr int kCursorVisible = 25;
inline constexpr int kReverseWrap = 45;
inline constexpr int kSideMargins = 69;
inline constexpr int kAlternateScreen = 1049;
inline constexpr int kBracketedPaste = 2004;

// Also true of the two older ways to get there.
inline bool IsAlternateScreenMode(int mode) {
  return mode == kAlternateScreen || mode == 47 || mode == 1047;
}

// The rows or the columns that scroll.
struct Margins {
  int End(int size) const { return last == 0 || last > size ? size : last; }
  bool operator==(const Margins&) const = default;

  // How many lie before them.
  int before = 0;
  // Counted from 1. 0 means the screen's edge.
  int last = 0;
};

// The settings that a program has left on its terminal: those that a joining viewer needs, and
// that a leaving one must take back.
class Modes {
 public:
  // The modes that `output` leaves on a fresh terminal. It reverses Establish().
  static Modes After(std::string_view output);

  void Apply(const Token& token);

  // Whether a DEC private mode is set; nullopt for one that is not tracked.
  std::optional<bool> Find(int mode) const;
  // The same for one of ECMA-48's modes.
  std::optional<bool> FindAnsi(int mode) const;
  // For a mode that is named above.
  bool Has(int mode) const { return changed_.contains(mode) != OnByDefault(mode); }
  void SetPrivate(int mode, bool on);
  bool insert() const { return insert_; }
  // Whether a line feed also returns to the first column.
  bool newline() const { return newline_; }

  const Charsets& charsets() const { return charsets_; }
  Charsets& charsets() { return charsets_; }

  const Margins& row_margins() const { return row_margins_; }
  const Margins& column_margins() const { return column_margins_; }
  void ClearMargins() { row_margins_ = column_margins_ = {}; }

  // Output that takes a fresh terminal to these modes. It may move the cursor.
  std::string Establish() const;
  // The same, for a terminal that is on the right screen already, and without the character sets.
  std::string EstablishOnScreen() const;
  // Output that takes a terminal in these modes back to the defaults.
  std::string Undo() const;

  bool operator==(const Modes&) const = default;

 private:
  static bool OnByDefault(int mode) { return mode == kAutoWrap || mode == kCursorVisible; }

  void ApplyEscape(const Token& token);
  void ApplyCsi(const Token& token);
  void ApplyKeyboardProtocol(const Token& token);
  void ApplyColors(const Token& osc);
  void SoftReset();

  // The private modes that differ from their defaults.
  std::set<int> changed_;
  bool insert_ = false;
  bool newline_ = false;
  bool application_keypad_ = false;
  int cursor_style_ = 0;
  Margins row_margins_;
  Margins column_margins_;
  // xterm's modifyOtherKeys level, and the stack of kitty's keyboard flags.
  int other_keys_ = 0;
  std::vector<int> keyboard_flags_;
  Charsets charsets_;
  // The colours that were changed, by their index in the palette. The default foreground, the
  // default background and the cursor's colour follow its 256.
  std::map<int, std::string> colors_;
};

// ESC [ `prefix` `number` `suffix`.
std::string Csi(std::string_view prefix, int number, std::string_view suffix);

}  // namespace ptyd::terminal
