#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "terminal/modes.h"

// What a terminal sends for the mouse, to a program that has asked for it.
namespace ptyd::terminal {

struct MouseAction {
  // xterm's number of the button.
  int button = 0;
  int clicks = 1;
  // As TakeModifiers gives them.
  int modifiers = 0;
  // Counted from 1.
  int row = 0;
  int col = 0;
};

// From a key's name such as "Click@3,10" or "C-WheelUp@1,1". Nullopt for any other.
std::optional<MouseAction> ParseMouseAction(std::string_view name);

struct MouseReport {
  std::string bytes;
  // Why there are none, as the end of a sentence.
  std::string_view problem;
};

// The presses and releases, in the encoding that the program chose.
MouseReport EncodeMouse(const MouseAction& action, const Modes& modes);

}  // namespace ptyd::terminal
