#include "terminal/mouse.h"

#include <strings.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "terminal/keys.h"
#include "terminal/unicode.h"

namespace ptyd::terminal {
namespace {

// DEC private modes: what is reported, and then how.
constexpr int kPressesOnly = 9;
constexpr std::array kPressesAndReleases = {1000, 1002, 1003};
constexpr int kUtf8Mouse = 1005;
constexpr int kSgrMouse = 1006;
constexpr int kUrxvtMouse = 1015;
constexpr int kPixelMouse = 1016;

// Only the SGR encoding tells which button was released.
constexpr int kAnyRelease = 3;
constexpr int kFirstWheelButton = 64;
constexpr int kModifierShift = 2;
// The older encodings add this to a number, to make it a printable character.
constexpr int kMouseOffset = 32;
constexpr int kLastPositionInAByte = 255 - kMouseOffset;

struct NamedAction {
  std::string_view name;
  int button;
  int clicks;
};

constexpr auto kNamedActions = std::to_array<NamedAction>({
    {"Click", 0, 1},
    {"DoubleClick", 0, 2},
    {"MiddleClick", 1, 1},
    {"RightClick", 2, 1},
    {"WheelUp", kFirstWheelButton, 1},
    {"WheelDown", kFirstWheelButton + 1, 1},
});

// 0 unless all of `text` is a number from 1 up.
int ParsePosition(std::string_view text) {
  int position = 0;
  const char* end = text.data() + text.size();
  return std::from_chars(text.data(), end, position).ptr == end ? std::max(position, 0) : 0;
}

std::string EncodeButton(const MouseAction& action, bool press, const Modes& modes) {
  const int modifiers = modes.Has(kPressesOnly) ? 0 : action.modifiers << kModifierShift;
  const std::string position = ';' + std::to_string(action.col) + ';' + std::to_string(action.row);
  if (modes.Has(kSgrMouse)) {
    return Csi("<", action.button + modifiers, position + (press ? 'M' : 'm'));
  }
  const int code = (press ? action.button : kAnyRelease) + modifiers;
  if (modes.Has(kUrxvtMouse)) return Csi("", kMouseOffset + code, position + 'M');
  std::string bytes = "\x1b[M";
  for (const int number : {code, action.col, action.row}) {
    if (modes.Has(kUtf8Mouse)) {
      AppendUtf8(static_cast<char32_t>(kMouseOffset + number), bytes);
    } else {
      bytes += static_cast<char>(kMouseOffset + number);
    }
  }
  return bytes;
}

std::string_view ProblemWith(const MouseAction& action, const Modes& modes) {
  const auto is_set = [&modes](int mode) { return modes.Has(mode); };
  if (!is_set(kPressesOnly) && std::ranges::none_of(kPressesAndReleases, is_set)) {
    return "the program has not asked for the mouse, so use other keys";
  }
  if (is_set(kPressesOnly) && action.button >= kFirstWheelButton) {
    return "the program has asked for clicks, but not for the wheel";
  }
  if (is_set(kPixelMouse)) return "the program wants positions in pixels, which are not known";
  const bool in_bytes = !is_set(kUtf8Mouse) && !is_set(kSgrMouse) && !is_set(kUrxvtMouse);
  if (in_bytes && std::max(action.row, action.col) > kLastPositionInAByte) {
    return "the mouse encoding that the program chose ends at row and column 223";
  }
  return {};
}

}  // namespace

std::optional<MouseAction> ParseMouseAction(std::string_view name) {
  const int modifiers = TakeModifiers(name);
  const size_t at = name.find('@');
  const size_t comma = name.find(',', at);
  if (comma == std::string_view::npos) return std::nullopt;
  const auto* named = std::ranges::find_if(kNamedActions, [&](const NamedAction& known) {
    return known.name.size() == at && strncasecmp(known.name.data(), name.data(), at) == 0;
  });
  const int row = ParsePosition(name.substr(at + 1, comma - at - 1));
  const int col = ParsePosition(name.substr(comma + 1));
  if (named == kNamedActions.end() || row == 0 || col == 0) return std::nullopt;
  return MouseAction{named->button, named->clicks, modifiers, row, col};
}

MouseReport EncodeMouse(const MouseAction& action, const Modes& modes) {
  MouseReport report = {.problem = ProblemWith(action, modes)};
  if (!report.problem.empty()) return report;
  const bool releases = !modes.Has(kPressesOnly) && action.button < kFirstWheelButton;
  for (int click = 0; click < action.clicks; ++click) {
    report.bytes += EncodeButton(action, /*press=*/true, modes);
    if (releases) report.bytes += EncodeButton(action, /*press=*/false, modes);
  }
  return report;
}

}  // namespace ptyd::terminal
