#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What a client and ptyd-screen say to each other. The daemon passes it on unread. They can be of
// different versions, so details and fields are only ever added.
namespace ptyd::terminal {

// How much a client wants to know.
enum class Detail : char { kModes = 'm', kText = 't', kAnsi = 'a', kRedraw = 'r' };

struct ScreenRequest {
  Detail detail = Detail::kText;
  // For kRedraw: at most so many.
  uint32_t scrollback_lines = UINT32_MAX;
};

// The detail's letter, and then the number of lines, if that is limited.
std::string EncodeRequest(const ScreenRequest& request);
ScreenRequest DecodeRequest(std::string_view query);

struct ScreenSnapshot {
  uint32_t cols = 0;
  uint32_t rows = 0;
  uint32_t cursor_row = 0;
  uint32_t cursor_col = 0;
  bool approximate = false;
  std::string title;
  // As Modes::Establish gives them.
  std::string modes;
  // The screen's rows; for kRedraw, the scrollback, where a line that wrapped is one line.
  std::vector<std::string> lines;
  // For kRedraw: the last of `lines` goes on in the screen's first row.
  bool last_line_is_open = false;
  // For kRedraw: output that takes a blank terminal to the screen and its modes.
  std::string redraw;

  bool operator==(const ScreenSnapshot&) const = default;
};

// Each field is a letter, its length in decimal, a colon and its bytes.
std::string EncodeSnapshot(const ScreenSnapshot& snapshot);
std::optional<ScreenSnapshot> DecodeSnapshot(std::string_view payload);

// Output that draws a kRedraw snapshot, with its scrollback, on a terminal that is `rows` high. It
// replaces what is there from the cursor's row down, and scrolls off what is above.
std::string RedrawWithScrollback(const ScreenSnapshot& snapshot, uint32_t rows);

// Output that wraps from the end of a row to the start of the next, and leaves nothing there.
std::string WrapToNextRow(uint32_t cols);

}  // namespace ptyd::terminal
