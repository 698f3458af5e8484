#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "terminal/scanner.h"
#include "terminal/unicode.h"

namespace ptyd::terminal {

// One line of output as it ends up once carriage returns, backspaces, erases and moves along the
// line are applied. What a program draws on another row is added after a space, so that it can
// still be found.
class LineEditor {
 public:
  // The terminal's width. At the right margin, a space and a return are how readline wraps a line,
  // and do not go back to its start.
  void set_columns(size_t columns) { columns_ = columns; }

  void Apply(const Token& token);
  void Clear();
  bool empty() const { return settled_.empty() && cells_.empty() && column_ == 0 && !new_row_; }

  // Replaces `text` with the line.
  void Render(std::string& text) const;

  // The size of the part that nothing can change any more.
  size_t settled_bytes() const { return settled_.size(); }
  std::string TakeSettled();

 private:
  void ApplyControl(char control);
  void ApplyCsi(const Token& token);
  void PutAscii(std::string_view text);
  void PutCharacter(const Token& token);
  void Put(const Glyph& glyph);
  void Return();
  void MoveTo(size_t column);
  void MoveToRow(int row);
  void Erase(size_t from, size_t to);
  void EraseInLine(int part);
  void SplitWideAt(size_t column);
  void Settle(size_t count);
  void AppendCells(size_t count, std::string& text) const;
  size_t UsedCells() const;

  size_t columns_ = 0;
  // The line is `settled_` and then `cells_`, which the program can still overwrite.
  std::string settled_;
  std::vector<Glyph> cells_;
  size_t column_ = 0;
  // The row that the program last moved to by its number, or 0.
  int row_ = 0;
  // `cells_` was drawn on another row than `settled_`, so a space goes between them.
  bool new_row_ = false;
  bool after_space_ = false;
};

}  // namespace ptyd::terminal
