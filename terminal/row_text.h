#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "terminal/pen.h"
#include "terminal/row.h"
#include "terminal/string_table.h"

// Cells as the output that would print them. That is how a redraw sends them, and how the
// scrollback stores them, in little more than a byte each.
namespace ptyd::terminal {

// A terminator with no string. All that it does is to end a grapheme cluster.
inline constexpr std::string_view kNoOperation = "\x1b\\";

// Applies SGR, DECSCA or OSC 8 to `pen`. False for any other token.
bool ApplyToPen(const Token& token, StringTable& strings, Pen& pen);

// Writes output, and keeps track of the pen that it leaves. That is the default one at first.
class CellWriter {
 public:
  enum class Pens { kNone, kSgrOnly, kWhole };

  CellWriter(const StringTable& strings, Pens pens, std::string& output)
      : strings_(strings), pens_(pens), output_(output) {}

  void SetPen(const Pen& pen) {
    if (pens_ != Pens::kNone && pen != pen_) ChangePen(pen);
  }
  // Blanks become spaces.
  void Write(const Row& row, int from, int to);

 private:
  void ChangePen(const Pen& pen);

  const StringTable& strings_;
  const Pens pens_;
  std::string& output_;
  Pen pen_;
};

// The reverse of CellWriter.
std::vector<Cell> ReadCells(std::string_view output, StringTable& strings);

// A row as `ptyctl screen` shows it, without trailing blanks. With `ansi`, it starts and ends in
// the default pen.
std::string RenderRow(const Row& row, const StringTable& strings, bool ansi);

// The cluster of `glyph` and `next`, with its width. Its glyph is kBlank if they form none, or
// there is no room for it.
struct Joined {
  Glyph glyph = kBlank;
  int width = 0;
};
Joined JoinGlyph(Glyph glyph, int width, char32_t next, StringTable& strings);

}  // namespace ptyd::terminal
