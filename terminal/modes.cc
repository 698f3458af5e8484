#include "terminal/modes.h"

#include <algorithm>
#include <array>
#include <span>

namespace ptyd::terminal {
namespace {

constexpr int kInsertMode = 4;
constexpr int kReverseVideo = 5;
constexpr int kFocusReports = 1004;
constexpr size_t kMaxKeyboardFlags = 8;

// Within each of these groups, setting one mode replaces the other.
constexpr std::array kMouseTracking = {9, 1000, 1002, 1003};
constexpr std::array kMouseEncodings = {1005, 1006, 1015, 1016};
constexpr std::array kSwitches = {
    kApplicationCursorKeys, kReverseVideo, kOriginMode,      kAutoWrap,
    kCursorVisible,         kFocusReports, kAlternateScreen, kBracketedPaste};

bool Among(std::span<const int> modes, int mode) { return std::ranges::count(modes, mode) > 0; }
bool OnByDefault(int mode) { return mode == kAutoWrap || mode == kCursorVisible; }

int Canonical(int mode) { return IsAlternateScreenMode(mode) ? kAlternateScreen : mode; }

std::string PrivateMode(int mode, bool on) { return Csi("?", mode, on ? "h" : "l"); }

}  // namespace

std::string Csi(std::string_view prefix, int number, std::string_view suffix) {
  return std::string("\x1b[").append(prefix).append(std::to_string(number)).append(suffix);
}

Modes Modes::After(std::string_view output) {
  Modes modes;
  Scanner scanner;
  while (const Token* token = scanner.Next(output)) modes.Apply(*token);
  return modes;
}

void Modes::Apply(const Token& token) {
  if (token.kind == Token::kEscape) ApplyEscape(token);
  if (token.kind == Token::kCsi && !token.IsCsi('m')) ApplyCsi(token);
  if (token.kind == Token::kControl && token.code == '\x0e') shifted_ = true;
  if (token.kind == Token::kControl && token.code == '\x0f') shifted_ = false;
}

std::optional<bool> Modes::Find(int mode) const {
  mode = Canonical(mode);
  if (!Among(kSwitches, mode) && !Among(kMouseTracking, mode) && !Among(kMouseEncodings, mode)) {
    return std::nullopt;
  }
  return changed_.contains(mode) != OnByDefault(mode);
}

void Modes::ApplyEscape(const Token& token) {
  if (token.IsEscape('c')) *this = Modes();
  if (token.IsEscape('=')) application_keypad_ = true;
  if (token.IsEscape('>')) application_keypad_ = false;
  if (token.intermediate == '(') g0_ = token.code;
  if (token.intermediate == ')') g1_ = token.code;
}

void Modes::ApplyCsi(const Token& token) {
  const bool sets = token.code == 'h';
  if ((sets || token.code == 'l') && token.intermediate == 0) {
    for (size_t i = 0; i < token.parameter_count; ++i) {
      if (token.leader == '?') SetPrivate(Canonical(token.Parameter(i)), sets);
      if (token.leader == 0 && token.Parameter(i) == kInsertMode) insert_ = sets;
    }
  }
  if (SetsMargins(token)) {
    top_margin_ = token.Parameter(0) > 1 ? token.Parameter(0) : 0;
    bottom_margin_ = token.Parameter(1);
  }
  if (token.IsCsi('q', 0, ' ')) cursor_style_ = token.Parameter(0);
  if (token.IsCsi('p', 0, '!')) SoftReset();
  ApplyKeyboardProtocol(token);
}

void Modes::ApplyKeyboardProtocol(const Token& token) {
  if (token.IsCsi('m', '>') && token.Parameter(0, 4) == 4) other_keys_ = token.Parameter(1);
  if (token.IsCsi('u', '>') && keyboard_flags_.size() < kMaxKeyboardFlags) {
    keyboard_flags_.push_back(token.Parameter(0));
  }
  if (token.IsCsi('u', '<')) {
    const size_t popped = std::min<size_t>(token.Parameter(0, 1), keyboard_flags_.size());
    keyboard_flags_.resize(keyboard_flags_.size() - popped);
  }
  if (token.IsCsi('u', '=') && token.Parameter(1, 1) == 1) {
    if (!keyboard_flags_.empty()) keyboard_flags_.pop_back();
    if (token.Parameter(0) != 0) keyboard_flags_.push_back(token.Parameter(0));
  }
}

void Modes::SetPrivate(int mode, bool on) {
  if (!Find(mode).has_value()) return;
  std::erase_if(changed_, [mode, on](int other) {
    return other == mode || (Among(kMouseTracking, mode) && Among(kMouseTracking, other)) ||
           (on && Among(kMouseEncodings, mode) && Among(kMouseEncodings, other));
  });
  if (on != OnByDefault(mode)) changed_.insert(mode);
}

void Modes::SoftReset() {
  for (const int mode : {kApplicationCursorKeys, kOriginMode, kAutoWrap, kCursorVisible}) {
    changed_.erase(mode);
  }
  insert_ = application_keypad_ = shifted_ = false;
  g0_ = g1_ = 'B';
  ClearMargins();
}

std::string Modes::Establish() const {
  return (Has(kAlternateScreen) ? PrivateMode(kAlternateScreen, true) : "") + EstablishOnScreen();
}

std::string Modes::EstablishOnScreen() const {
  std::string output;
  if (top_margin_ != 0 || bottom_margin_ != 0) {
    output += Csi("", std::max(top_margin_, 1),
                  bottom_margin_ == 0 ? "r" : ';' + std::to_string(bottom_margin_) + 'r');
  }
  for (const int mode : changed_) {
    if (mode != kAlternateScreen) output += PrivateMode(mode, !OnByDefault(mode));
  }
  if (insert_) output += Csi("", kInsertMode, "h");
  if (application_keypad_) output += "\x1b=";
  if (cursor_style_ != 0) output += Csi("", cursor_style_, " q");
  if (other_keys_ != 0) output += Csi(">4;", other_keys_, "m");
  for (const int flags : keyboard_flags_) output += Csi(">", flags, "u");
  if (g0_ != 'B') output += {kEsc, '(', g0_};
  if (g1_ != 'B') output += {kEsc, ')', g1_};
  if (shifted_) output += '\x0e';
  return output;
}

std::string Modes::Undo() const {
  std::string output;
  if (!keyboard_flags_.empty()) output += Csi("<", static_cast<int>(keyboard_flags_.size()), "u");
  if (other_keys_ != 0) output += "\x1b[>4m";
  // Changing the margins sends the cursor home, so it is saved meanwhile.
  if (top_margin_ != 0 || bottom_margin_ != 0) output += "\0337\x1b[r\0338";
  for (const int mode : changed_) output += PrivateMode(mode, OnByDefault(mode));
  if (insert_) output += Csi("", kInsertMode, "l");
  if (application_keypad_) output += "\x1b>";
  if (cursor_style_ != 0) output += "\x1b[0 q";
  if (g0_ != 'B') output += "\x1b(B";
  if (g1_ != 'B' || shifted_) output += "\x1b)B\x0f";
  return output;
}

}  // namespace ptyd::terminal
