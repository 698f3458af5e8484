#pragma once

#include <string>

#include "terminal/emulator.h"

namespace ptyd::terminal {

// Output that takes a blank terminal of the same size to the emulator's state, so that whatever
// the program prints next has the same effect on both. It holds no query, and no scrollback.
// Without `pens`, it leaves out the cells' colours, attributes and links.
std::string RedrawOf(const Emulator& emulator, bool pens);

}  // namespace ptyd::terminal
