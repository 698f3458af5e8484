#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ptyd/screen.h"
#include "ptyd/text.h"

// A screen in a compact result: numbered rows, with what stands out marked, and only those that
// the agent has not seen as they are.
namespace ptyd::tools {

// What the agent knows of a screen.
struct SeenScreen {
  TerminalSize size;
  // Unset for a row that did not fit into a result.
  std::vector<std::optional<std::string>> rows;
};

struct ScreenView {
  // For the status line.
  std::string summary;
  std::string text;
  SeenScreen seen;
};

// Starts below the row `offset`, counted from 1. With `before`, it gives only what has changed,
// unless all of the screen is shorter.
ScreenView ViewScreen(const Screen& screen, const std::optional<SeenScreen>& before, size_t budget,
                      size_t offset = 0);

// Whether `lines` are the work of a program that draws on the main screen, as top and some menus
// do, so that the screen tells more than they would. `output` is the end of their raw bytes.
bool IsDrawnOnScreen(const Screen& screen, const std::vector<Line>& lines, std::string_view output,
                     bool waits_for_input);

}  // namespace ptyd::tools
