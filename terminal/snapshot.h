#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What a client and ptyd-screen say to each other. The daemon passes it on unread. They can be of
// different versions, so details and fields are only ever added.
namespace ptyd::terminal {

// How much a client wants to know. Its request is this one byte.
enum class Detail : char { kModes = 'm', kText = 't', kAnsi = 'a', kRedraw = 'r' };

struct ScreenSnapshot {
  uint32_t cols = 0;
  uint32_t rows = 0;
  uint32_t cursor_row = 0;
  uint32_t cursor_col = 0;
  bool approximate = false;
  std::string title;
  // As Modes::Establish gives them.
  std::string modes;
  // The screen's rows; for kRedraw, the scrollback.
  std::vector<std::string> lines;
  // For kRedraw: output that takes a blank terminal to the screen and its modes.
  std::string redraw;

  bool operator==(const ScreenSnapshot&) const = default;
};

// Each field is a letter, its length in decimal, a colon and its bytes.
std::string EncodeSnapshot(const ScreenSnapshot& snapshot);
std::optional<ScreenSnapshot> DecodeSnapshot(std::string_view payload);

}  // namespace ptyd::terminal
