#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "terminal/line_editor.h"
#include "terminal/scanner.h"

namespace ptyd::terminal {

// A longer line is handed over in parts, all with its number.
inline constexpr size_t kMaxCleanLineBytes = size_t{4} << 20;

// Raw output is hard to read and to search: it has colours, and progress bars redraw themselves.
// This turns it into lines of valid UTF-8 with no control character but tab. Call Feed() as output
// comes and Finish() at its end, and the sink gets each line.
//
// Every LF ends a line, even inside an escape sequence. So a line's number is one more than the
// LFs before it, and its text depends on no other line. Neither changes when old output is dropped.
class CleanText {
 public:
  using LineSink = std::function<void(uint64_t number, std::string_view text)>;

  explicit CleanText(LineSink sink) : sink_(std::move(sink)) {}

  void set_columns(size_t columns) { line_.set_columns(columns); }

  // Hands the finished lines to the sink.
  void Feed(std::string_view bytes);

  // Nothing more will come: hands over the unfinished line, unless it is empty.
  void Finish();

  // Hands over the unfinished line, and goes on somewhere else in the output, as after a gap. That
  // place can be inside a character, unless it is the start of the output.
  void Jump(uint64_t newlines_before, bool from_start = false);

  // The line after the last LF, as it stands.
  std::string Unfinished() const;
  uint64_t unfinished_number() const { return newlines_ + 1; }

  // How many of the last bytes fed are the start of a character or sequence, and not shown yet.
  size_t pending() const { return scanner_.pending(); }

 private:
  bool RenderUnedited(std::string_view line);
  void FeedWithinLine(std::string_view bytes);
  void EndLine(bool even_if_empty);
  void ShowCutCharacter();

  LineSink sink_;
  Scanner scanner_;
  LineEditor line_;
  std::string rendered_;
  uint64_t newlines_ = 0;
  // After a jump, up to so many continuation bytes are skipped as the rest of a cut character.
  int cut_bytes_ = 0;
};

}  // namespace ptyd::terminal
