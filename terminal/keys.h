#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "terminal/modes.h"

namespace ptyd::terminal {

// What xterm sends for a key, named as in tmux: one character, or a name such as Enter, Up or F5,
// after any of the prefixes C-, M- and S-. Nullopt if there is no such key.
std::optional<std::string> EncodeKey(std::string_view name, const Modes& modes);

// Takes those prefixes from the front of `name`. In the result, 1 is S-, 2 is M- and 4 is C-.
int TakeModifiers(std::string_view& name);

// Whether EncodeKey's result can depend on the modes.
bool KeyDependsOnModes(std::string_view name);

// What a terminal sends when `text` is pasted: line ends become CR, and brackets go around it if
// the program asked for them. Nothing in `text` can close the brackets early.
std::string EncodePaste(std::string_view text, const Modes& modes);

}  // namespace ptyd::terminal
