#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "terminal/row.h"
#include "terminal/string_table.h"

namespace ptyd::terminal {

struct JoinedLine {
  uint64_t number = 0;
  std::string text;
  // Empty rows above it that no newline made, and that therefore have no number of their own.
  int blank_rows_before = 0;
};

// Makes the lines of clean text from rows, which it is given from the top down. Old cells are from
// before the place where reading began, so a line is given from its first new one.
class LineJoiner {
 public:
  // Gives the line if it ends in this row. Spaces before `cursor_col` are kept even if they were
  // printed over text, as the last one of a prompt is.
  std::optional<JoinedLine> Add(const Row& row, int cols, const StringTable& strings,
                                int cursor_col = 0);
  // Ends the line, if the last row was wrapped.
  std::optional<JoinedLine> EndLine();
  // The next row is not below the last, so blank rows between them mean nothing.
  void EndPage() { blank_rows_.reset(); }

  // Of the line that has not ended.
  size_t open_bytes() const { return line_.text.size(); }
  JoinedLine TakeOpenPart();

 private:
  void AppendCells(const Row& row, int end, const StringTable& strings);

  JoinedLine line_;
  bool open_ = false;
  bool has_new_text_ = false;
  bool before_start_ = true;
  // Numbers never fall, even if a program draws its rows out of order.
  uint64_t last_number_ = 1;
  // Since the last line of this page, if it has had one.
  std::optional<int> blank_rows_;
};

}  // namespace ptyd::terminal
