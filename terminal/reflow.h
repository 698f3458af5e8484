#pragma once

#include "terminal/grid.h"
#include "terminal/history.h"
#include "terminal/string_table.h"

// What becomes of a screen's rows when its size changes. `cursor` and `saved` stay with the text
// that they were at. They can lie just past the last column, before and after, as when a wrap is
// due.
namespace ptyd::terminal {

// For the main screen. Lines are wrapped anew, and those at the top go to `history` or come back.
// Only rows below the cursor can be lost.
void Reflow(Grid& grid, int cols, int rows, Position& cursor, Position& saved, History& history,
            StringTable& strings);

// For the alternate screen, whose program draws it again anyway.
void Crop(Grid& grid, int cols, int rows, Position& cursor);

}  // namespace ptyd::terminal
