#pragma once

#include <vector>

#include "terminal/row.h"
#include "terminal/string_table.h"

namespace ptyd::terminal {

// Where the rows go that leave the top of the main screen. For ptyd-screen that is the scrollback,
// and for clean text it is the reader.
class History {
 public:
  virtual ~History() = default;

  virtual void Add(const Row& row, int cols, const StringTable& strings) = 0;
  // If the last row was wrapped, the rest of its line is gone from the screen.
  virtual void EndLine() = 0;
  // The program asked for the scrollback to be erased.
  virtual void Clear() {}

  // A resize can bring lines back. Only a history that keeps them need have these.
  virtual bool empty() const { return true; }
  // Whether the last line goes on in the screen's first row.
  virtual bool last_line_is_open() const { return false; }
  // Takes out the last line, or the end of a huge one. It must not be empty().
  virtual std::vector<Cell> TakeLastLine(StringTable& /*strings*/) { return {}; }
};

}  // namespace ptyd::terminal
