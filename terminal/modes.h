#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "terminal/scanner.h"

namespace ptyd::terminal {

// DEC private modes, by their numbers.
inline constexpr int kApplicationCursorKeys = 1;
inline constexpr int kOriginMode = 6;
inline constexpr int kAutoWrap = 7;
inline constexpr int kCursorVisible = 25;
inline constexpr int kAlternateScreen = 1049;
inline constexpr int kBracketedPaste = 2004;

// Also true of the two older ways to get there.
inline bool IsAlternateScreenMode(int mode) {
  return mode == kAlternateScreen || mode == 47 || mode == 1047;
}

// Whether `token` sets a valid scrolling region.
inline bool SetsMargins(const Token& token) {
  return token.IsCsi('r') && token.Parameter(0, 1) < token.Parameter(1, kMaxParameterValue);
}

// The settings that a program has left on its terminal: those that a joining viewer needs, and
// that a leaving one must take back.
class Modes {
 public:
  // The modes that `output` leaves on a fresh terminal. It reverses Establish().
  static Modes After(std::string_view output);

  void Apply(const Token& token);

  // Whether a DEC private mode is set; nullopt for one that is not tracked.
  std::optional<bool> Find(int mode) const;
  bool Has(int mode) const { return Find(mode).value_or(false); }
  bool insert() const { return insert_; }
  // Whether G0 is in use, and is ASCII.
  bool in_ascii() const { return g0_ == 'B' && !shifted_; }

  // The scrolling region's first and last row, counted from 1. 0 means the screen's edge.
  int top_margin() const { return top_margin_; }
  int bottom_margin() const { return bottom_margin_; }
  void ClearMargins() { top_margin_ = bottom_margin_ = 0; }
  // In origin mode, cursor positions count from the top margin.
  int RowsAboveOrigin() const { return top_margin_ > 0 && Has(kOriginMode) ? top_margin_ - 1 : 0; }

  // Output that takes a fresh terminal to these modes. It may move the cursor.
  std::string Establish() const;
  // The same, for a terminal that is on the right screen already.
  std::string EstablishOnScreen() const;
  // Output that takes a terminal in these modes back to the defaults.
  std::string Undo() const;

  bool operator==(const Modes&) const = default;

 private:
  void ApplyEscape(const Token& token);
  void ApplyCsi(const Token& token);
  void ApplyKeyboardProtocol(const Token& token);
  void SetPrivate(int mode, bool on);
  void SoftReset();

  // The private modes that differ from their defaults.
  std::set<int> changed_;
  bool insert_ = false;
  bool application_keypad_ = false;
  int cursor_style_ = 0;
  int top_margin_ = 0;
  int bottom_margin_ = 0;
  // xterm's modifyOtherKeys level, and the stack of kitty's keyboard flags.
  int other_keys_ = 0;
  std::vector<int> keyboard_flags_;
  // The character sets G0 and G1, and whether G1 is in use.
  char g0_ = 'B';
  char g1_ = 'B';
  bool shifted_ = false;
};

// ESC [ `prefix` `number` `suffix`.
std::string Csi(std::string_view prefix, int number, std::string_view suffix);

}  // namespace ptyd::terminal
