#include "client/cli/top/full_screen.h"

#include <unistd.h>

#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/command_line/print.h"

namespace ptyd::cli {

// The alternate screen, no cursor, and no wrapping at the right edge.
absl::Status FullScreen::Enter() {
  raw_.Enter();
  if (std::exchange(entered_, true)) return absl::OkStatus();
  return Print("\x1b[?1049h\x1b[?25l\x1b[?7l");
}

void FullScreen::Leave() {
  if (std::exchange(entered_, false)) Print("\x1b[?7h\x1b[?25h\x1b[?1049l").IgnoreError();
  raw_.Leave();
}

absl::Status FullScreen::Draw(const std::string& text, const std::string& footer) const {
  const size_t rows = SizeOfTerminal(STDOUT_FILENO).value_or(TerminalSize{80, 24}).rows;
  std::vector<std::string> lines = absl::StrSplit(text, '\n');
  lines.resize(rows - 1);
  lines.push_back(footer);
  std::string frame;
  for (size_t row = 0; row < rows; ++row)
    absl::StrAppend(&frame, "\x1b[", row + 1, "H\x1b[2K", lines[row]);
  return Print(frame);
}

}  // namespace ptyd::cli
