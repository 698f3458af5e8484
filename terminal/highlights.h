#pragma once

#include <cstddef>
#include <string>
#include <vector>

// A menu shows its choice by colour alone, which plain text loses. No program says what it means
// by a colour, so this goes by what a person's eye would pick out:
//
//   - text whose background, or reverse video, differs from that of the screen and of the panel
//     in which it lies;
//   - failing that, on a screen with few styles, text in a style that only one row has.
namespace ptyd::terminal {

struct HighlightSpan {
  size_t row = 0;
  // In bytes of the row's text. It neither starts nor ends with a blank.
  size_t begin = 0;
  size_t end = 0;
  // By the first rule above.
  bool by_background = false;
};

struct HighlightedRows {
  // Without colours or trailing blanks.
  std::vector<std::string> text;
  // From the top left.
  std::vector<HighlightSpan> spans;
};

// `rows` are those of a screen that is `cols` wide, with their SGR sequences.
HighlightedRows FindHighlights(const std::vector<std::string>& rows, size_t cols);

}  // namespace ptyd::terminal
