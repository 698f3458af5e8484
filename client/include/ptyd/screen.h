#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "ptyd/client.h"

// A session's screen, as a person would see it now. It shows all output from before the call.
namespace ptyd {

// Text that stands out, as a menu's choice does.
struct Highlight {
  // The bytes from `begin` up to `end` of this one of the lines.
  size_t row = 0;
  size_t begin = 0;
  size_t end = 0;
  // By reverse video or its background. Otherwise no other row has its style, which means less.
  bool by_background = false;
};

struct Screen {
  TerminalSize size;
  // One for each row, without trailing blanks.
  std::vector<std::string> lines;
  // Counted from 0.
  uint32_t cursor_row = 0;
  uint32_t cursor_col = 0;
  bool cursor_visible = true;
  // As the program set it, without control characters.
  std::string title;
  bool alternate = false;
  // Output was dropped before the screen could take it in, so parts may be stale or blank.
  bool approximate = false;
  // The screen shows the output up to here.
  uint64_t cursor = 0;
  // If ScreenOptions asked for them. From the top left.
  std::vector<Highlight> highlights;
};

struct ScreenOptions {
  // Lines carry colours and attributes, as SGR sequences. Each line stands alone.
  bool ansi = false;
  // Find what stands out. Not with `ansi`.
  bool highlights = false;
};

absl::StatusOr<Screen> ReadScreen(Client& client, std::string_view session,
                                  const ScreenOptions& options = {});

// The screen's lines, with each highlight between « and ».
std::vector<std::string> MarkedLines(const Screen& screen);

// What a viewer shows first. Then it watches from `cursor`.
struct Redraw {
  // Takes a terminal of the session's size to its screen, modes and recent scrollback. It holds no
  // query. What the terminal showed before moves into its scrollback.
  std::string bytes;
  uint64_t cursor = 0;
  // As in Screen.
  TerminalSize size;
  bool approximate = false;
};

inline constexpr uint32_t kAllScrollback = UINT32_MAX;

// `viewer_rows` is the terminal's height, if that is not the session's. A line of the scrollback
// counts once, however often it wraps.
absl::StatusOr<Redraw> ReadRedraw(Client& client, std::string_view session,
                                  uint32_t viewer_rows = 0,
                                  uint32_t scrollback_lines = kAllScrollback);

// For a terminal that has shown the session up to the result's `cursor`, and has its scrollback:
// the screen alone, drawn over the one that is there.
absl::StatusOr<Redraw> ReadRepaint(Client& client, std::string_view session,
                                   uint32_t viewer_rows = 0);

}  // namespace ptyd
