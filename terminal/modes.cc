#include "terminal/modes.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <span>

namespace ptyd::terminal {
namespace {

constexpr int kInsertMode = 4;
constexpr int kNewlineMode = 20;
constexpr int kReverseVideo = 5;
constexpr int kFocusReports = 1004;
constexpr int kWheelSendsArrows = 1007;
constexpr int kPaletteSize = 256;
// The OSC that sets the default foreground. Two more follow it, and 100 more resets each.
constexpr int kSetForeground = 10;
constexpr int kColorCount = kPaletteSize + 3;
constexpr size_t kMaxKeyboardFlags = 8;

// Within each of these groups, setting one mode replaces the other.
constexpr std::array kMouseTracking = {9, 1000, 1002, 1003};
constexpr std::array kMouseEncodings = {1005, 1006, 1015, 1016};
constexpr std::array kSwitches = {
    kApplicationCursorKeys, kReverseVideo,    kOriginMode,    kAutoWrap,
    kCursorVisible,         kReverseWrap,     kSideMargins,   kFocusReports,
    kWheelSendsArrows,      kAlternateScreen, kBracketedPaste};

bool Among(std::span<const int> modes, int mode) { return std::ranges::count(modes, mode) > 0; }

int Canonical(int mode) { return IsAlternateScreenMode(mode) ? kAlternateScreen : mode; }

std::string PrivateMode(int mode, bool on) { return Csi("?", mode, on ? "h" : "l"); }

void SetMarginsIfValid(const Token& csi, Margins& margins) {
  if (csi.Parameter(0, 1) >= csi.Parameter(1, kMaxParameterValue)) return;
  margins = {.before = csi.Parameter(0, 1) - 1, .last = csi.Parameter(1)};
}

std::string MarginsSequence(const Margins& margins, char code) {
  if (margins == Margins()) return "";
  const std::string last = margins.last == 0 ? "" : ';' + std::to_string(margins.last);
  return Csi("", margins.before + 1, last + code);
}

std::string_view TakeOscField(std::string_view& text) {
  const std::string_view field = text.substr(0, text.find(';'));
  text.remove_prefix(std::min(field.size() + 1, text.size()));
  return field;
}

// -1 if it is none.
int TakeOscNumber(std::string_view& text) {
  const std::string_view field = TakeOscField(text);
  int number = -1;
  std::from_chars(field.data(), field.data() + field.size(), number);
  return number;
}

// Such as "rgb:12/34/56", "#123456" or "dark red", and not the "?" that asks for one.
bool IsColorName(std::string_view name) {
  return !name.empty() && name.size() <= 32 && std::ranges::all_of(name, [](unsigned char c) {
    return c < 0x80 &&
           (std::isalnum(c) != 0 || std::string_view("#:/. ").find(c) != std::string_view::npos);
  });
}

// The start of the OSC that sets or resets that colour.
std::string ColorCommand(int index, bool reset) {
  const int base = reset ? 100 : 0;
  if (index < kPaletteSize) return "\x1b]" + std::to_string(base + 4) + ';' + std::to_string(index);
  return "\x1b]" + std::to_string(base + kSetForeground + index - kPaletteSize);
}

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
  if (token.IsOsc("")) ApplyColors(token);
  charsets_.Apply(token);
}

std::optional<bool> Modes::Find(int mode) const {
  mode = Canonical(mode);
  if (!Among(kSwitches, mode) && !Among(kMouseTracking, mode) && !Among(kMouseEncodings, mode)) {
    return std::nullopt;
  }
  return changed_.contains(mode) != OnByDefault(mode);
}

std::optional<bool> Modes::FindAnsi(int mode) const {
  if (mode != kInsertMode && mode != kNewlineMode) return std::nullopt;
  return mode == kInsertMode ? insert_ : newline_;
}

void Modes::ApplyEscape(const Token& token) {
  if (token.IsEscape('c')) *this = Modes();
  if (token.IsEscape('=')) application_keypad_ = true;
  if (token.IsEscape('>')) application_keypad_ = false;
}

void Modes::ApplyCsi(const Token& token) {
  const bool sets = token.code == 'h';
  if ((sets || token.code == 'l') && token.intermediate == 0) {
    for (size_t i = 0; i < token.parameter_count; ++i) {
      if (token.leader == '?') SetPrivate(Canonical(token.Parameter(i)), sets);
      if (token.leader == 0 && token.Parameter(i) == kInsertMode) insert_ = sets;
      if (token.leader == 0 && token.Parameter(i) == kNewlineMode) newline_ = sets;
    }
  }
  if (token.IsCsi('r')) SetMarginsIfValid(token, row_margins_);
  if (token.IsCsi('s') && Has(kSideMargins)) SetMarginsIfValid(token, column_margins_);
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

void Modes::ApplyColors(const Token& osc) {
  std::string_view text = osc.text;
  const int command = TakeOscNumber(text);
  const auto set = [this](int index, std::string_view name) {
    if (IsColorName(name)) colors_[index] = name;
  };
  if (command == 104 && text.empty())
    colors_.erase(colors_.begin(), colors_.lower_bound(kPaletteSize));
  while ((command == 4 || command == 104) && !text.empty()) {
    const int index = TakeOscNumber(text);
    if (index < 0 || index >= kPaletteSize) return;
    if (command == 4) set(index, TakeOscField(text));
    if (command == 104) colors_.erase(index);
  }
  if (command < kSetForeground || command > 100 + kSetForeground + 2) return;
  if (command >= 100 + kSetForeground) colors_.erase(kPaletteSize + command - 100 - kSetForeground);
  // Further names are for the colours that follow.
  for (int index = kPaletteSize + command - kSetForeground; index < kColorCount; ++index) {
    set(index, TakeOscField(text));
  }
}

void Modes::SetPrivate(int mode, bool on) {
  if (!Find(mode).has_value()) return;
  std::erase_if(changed_, [mode, on](int other) {
    return other == mode || (Among(kMouseTracking, mode) && Among(kMouseTracking, other)) ||
           (on && Among(kMouseEncodings, mode) && Among(kMouseEncodings, other));
  });
  if (on != OnByDefault(mode)) changed_.insert(mode);
  if (mode == kSideMargins && !on) column_margins_ = {};
}

void Modes::SoftReset() {
  for (const int mode : {kApplicationCursorKeys, kOriginMode, kAutoWrap, kCursorVisible,
                         kReverseWrap, kSideMargins}) {
    changed_.erase(mode);
  }
  insert_ = application_keypad_ = false;
  charsets_ = {};
  ClearMargins();
}

std::string Modes::Establish() const {
  return (Has(kAlternateScreen) ? PrivateMode(kAlternateScreen, true) : "") +
         charsets_.ChangeFrom({}) + EstablishOnScreen();
}

std::string Modes::EstablishOnScreen() const {
  std::string output = MarginsSequence(row_margins_, 'r');
  for (const int mode : changed_) {
    if (mode != kAlternateScreen) output += PrivateMode(mode, !OnByDefault(mode));
  }
  output += MarginsSequence(column_margins_, 's');
  if (insert_) output += Csi("", kInsertMode, "h");
  if (newline_) output += Csi("", kNewlineMode, "h");
  if (application_keypad_) output += "\x1b=";
  if (cursor_style_ != 0) output += Csi("", cursor_style_, " q");
  if (other_keys_ != 0) output += Csi(">4;", other_keys_, "m");
  for (const int flags : keyboard_flags_) output += Csi(">", flags, "u");
  for (const auto& [index, name] : colors_) {
    output += ColorCommand(index, /*reset=*/false) + ';' + name + '\a';
  }
  return output;
}

std::string Modes::Undo() const {
  std::string output;
  if (!keyboard_flags_.empty()) output += Csi("<", static_cast<int>(keyboard_flags_.size()), "u");
  if (other_keys_ != 0) output += "\x1b[>4m";
  // Changing the margins sends the cursor home, so it is saved meanwhile.
  if (row_margins_ != Margins()) output += "\0337\x1b[r\0338";
  for (const int mode : changed_) output += PrivateMode(mode, OnByDefault(mode));
  if (insert_) output += Csi("", kInsertMode, "l");
  if (newline_) output += Csi("", kNewlineMode, "l");
  if (application_keypad_) output += "\x1b>";
  if (cursor_style_ != 0) output += "\x1b[0 q";
  for (const auto& color : colors_) output += ColorCommand(color.first, /*reset=*/true) + '\a';
  output += Charsets().ChangeFrom(charsets_);
  return output;
}

}  // namespace ptyd::terminal
