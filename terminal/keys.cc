#include "terminal/keys.h"

#include <strings.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "base/utf8.h"

namespace ptyd::terminal {
namespace {

// The bits of xterm's modifier parameter.
constexpr int kShift = 1;
constexpr int kMeta = 2;
constexpr int kControl = 4;

struct NamedKey {
  enum Form : uint8_t {
    // `code` itself.
    kPlain,
    // CSI `code`, or SS3 `code` for a program that asked for application cursor keys.
    kCursor,
    // SS3 `code`.
    kFunction,
    // CSI `code` as a number, and a tilde.
    kNumbered,
  };
  std::string_view name;
  Form form;
  char code;
};

constexpr auto kNamedKeys = std::to_array<NamedKey>({
    {"Enter", NamedKey::kPlain, '\r'},     {"Tab", NamedKey::kPlain, '\t'},
    {"Escape", NamedKey::kPlain, kEsc},    {"Esc", NamedKey::kPlain, kEsc},
    {"Space", NamedKey::kPlain, ' '},      {"BSpace", NamedKey::kPlain, 0x7f},
    {"Backspace", NamedKey::kPlain, 0x7f}, {"Up", NamedKey::kCursor, 'A'},
    {"Down", NamedKey::kCursor, 'B'},      {"Right", NamedKey::kCursor, 'C'},
    {"Left", NamedKey::kCursor, 'D'},      {"Home", NamedKey::kCursor, 'H'},
    {"End", NamedKey::kCursor, 'F'},       {"IC", NamedKey::kNumbered, 2},
    {"Insert", NamedKey::kNumbered, 2},    {"DC", NamedKey::kNumbered, 3},
    {"Delete", NamedKey::kNumbered, 3},    {"PPage", NamedKey::kNumbered, 5},
    {"PageUp", NamedKey::kNumbered, 5},    {"PgUp", NamedKey::kNumbered, 5},
    {"NPage", NamedKey::kNumbered, 6},     {"PageDown", NamedKey::kNumbered, 6},
    {"PgDn", NamedKey::kNumbered, 6},      {"F1", NamedKey::kFunction, 'P'},
    {"F2", NamedKey::kFunction, 'Q'},      {"F3", NamedKey::kFunction, 'R'},
    {"F4", NamedKey::kFunction, 'S'},      {"F5", NamedKey::kNumbered, 15},
    {"F6", NamedKey::kNumbered, 17},       {"F7", NamedKey::kNumbered, 18},
    {"F8", NamedKey::kNumbered, 19},       {"F9", NamedKey::kNumbered, 20},
    {"F10", NamedKey::kNumbered, 21},      {"F11", NamedKey::kNumbered, 23},
    {"F12", NamedKey::kNumbered, 24},
});

bool SameName(std::string_view a, std::string_view b) {
  return a.size() == b.size() && strncasecmp(a.data(), b.data(), a.size()) == 0;
}

const NamedKey* FindKey(std::string_view name) {
  const auto* key = std::ranges::find_if(
      kNamedKeys, [name](const NamedKey& known) { return SameName(known.name, name); });
  return key == kNamedKeys.end() ? nullptr : key;
}

std::optional<char> WithControl(char key) {
  if (key == ' ' || key == '2') return '\0';
  if (key == '?' || key == '8') return '\x7f';
  if (key == '/' || key == '-') return '\x1f';
  if (key == '\x7f') return '\b';
  if (key >= '3' && key <= '7') return static_cast<char>(key - '3' + kEsc);
  if ((key >= '@' && key <= '_') || (key >= 'a' && key <= 'z'))
    return static_cast<char>(key & 0x1f);
  return std::nullopt;
}

std::optional<std::string> EncodeCharacter(std::string key, int modifiers) {
  if (modifiers & kShift) {
    if (key == "\t") return "\x1b[Z";
    if (key.size() != 1 || !std::isalpha(static_cast<unsigned char>(key[0]))) return std::nullopt;
    key[0] = static_cast<char>(std::toupper(key[0]));
  }
  if (modifiers & kControl) {
    const std::optional<char> control = key.size() == 1 ? WithControl(key[0]) : std::nullopt;
    if (!control) return std::nullopt;
    key[0] = *control;
  }
  return modifiers & kMeta ? kEsc + key : key;
}

std::string EncodeSpecial(const NamedKey& key, int modifiers, const Modes& modes) {
  if (key.form == NamedKey::kNumbered) {
    return Csi("", key.code, modifiers == 0 ? "~" : ';' + std::to_string(modifiers + 1) + '~');
  }
  if (modifiers != 0) return Csi("1;", modifiers + 1, {&key.code, 1});
  const bool ss3 = key.form == NamedKey::kFunction || modes.Has(kApplicationCursorKeys);
  return {kEsc, ss3 ? 'O' : '[', key.code};
}

bool IsOneCharacter(std::string_view name) {
  return std::ranges::count_if(name, [](char byte) { return !IsContinuationByte(byte); }) == 1;
}

}  // namespace

int TakeModifiers(std::string_view& name) {
  int modifiers = 0;
  if (name.size() == 2 && name[0] == '^') {
    name.remove_prefix(1);
    return kControl;
  }
  for (; name.size() > 2 && name[1] == '-'; name.remove_prefix(2)) {
    const size_t letter = std::string_view("SMCsmc").find(name[0]);
    if (letter == std::string_view::npos) break;
    modifiers |= 1 << letter % 3;
  }
  return modifiers;
}

std::optional<std::string> EncodeKey(std::string_view name, const Modes& modes) {
  const int modifiers = TakeModifiers(name);
  if (SameName(name, "BTab")) return EncodeCharacter("\t", modifiers | kShift);
  if (IsOneCharacter(name)) return EncodeCharacter(std::string(name), modifiers);
  const NamedKey* key = FindKey(name);
  if (key == nullptr) return std::nullopt;
  if (key->form == NamedKey::kPlain) return EncodeCharacter({key->code}, modifiers);
  return EncodeSpecial(*key, modifiers, modes);
}

bool KeyDependsOnModes(std::string_view name) {
  const NamedKey* key = FindKey(name);
  return key != nullptr && key->form == NamedKey::kCursor;
}

std::string EncodePaste(std::string_view text, const Modes& modes) {
  constexpr std::string_view kOpen = "\x1b[200~";
  constexpr std::string_view kClose = "\x1b[201~";
  const bool bracketed = modes.Has(kBracketedPaste);
  std::string body;
  char previous = 0;
  for (const char byte : text) {
    if (byte != '\n' || previous != '\r') body += byte == '\n' ? '\r' : byte;
    previous = byte;
    // Checked as it grows, because taking one out can join the halves of another.
    if (bracketed && body.ends_with(kClose)) body.resize(body.size() - kClose.size());
  }
  return bracketed ? std::string(kOpen).append(body).append(kClose) : body;
}

}  // namespace ptyd::terminal
