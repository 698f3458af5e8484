#include "client/tools/screen_view.h"

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "client/tools/digest.h"
#include "terminal/scanner.h"

namespace ptyd::tools {
namespace {

// For a row's numbers, and the mark of a row that is cut.
constexpr size_t kRowFrameBytes = 16;

// More than any indentation that is likely.
constexpr size_t kMinCountedBlanks = 32;
constexpr size_t kMinScrolledBytes = 200;

// A status line or a dialog is mostly padding.
void CountLongBlanks(std::string& row) {
  const std::string blanks(kMinCountedBlanks, ' ');
  for (size_t at = row.find(blanks); at != std::string::npos; at = row.find(blanks, at)) {
    const size_t count = std::min(row.find_first_not_of(' ', at), row.size()) - at;
    row.replace(at, count, absl::StrCat("{", count, " blanks}"));
  }
}

// Gives the rows that differ from `seen`, and brings that up to date. Equal rows share a line.
ScreenView ViewChanges(const std::vector<std::string>& rows, SeenScreen seen, size_t budget,
                       size_t offset) {
  ScreenView view;
  size_t room = budget;
  for (size_t row = offset, end = offset; row < rows.size(); row = end) {
    end = row + 1;
    if (seen.rows[row] == rows[row]) continue;
    while (end < rows.size() && rows[end] == rows[row]) ++end;
    const std::string_view start = StartWithin(rows[row], budget - kRowFrameBytes);
    const std::string line =
        absl::StrCat(row + 1, end > row + 1 ? absl::StrCat("-", end) : "", "|", std::string(start),
                     start.size() < rows[row].size() ? "…" : "");
    if (LineCost(line) > room) {
      absl::StrAppend(&view.text, "\n[… more rows: pty_read screen, offset ", row, "]");
      break;
    }
    room -= LineCost(line);
    absl::StrAppend(&view.text, view.text.empty() ? "" : "\n", line);
    for (size_t i = row; i < end; ++i) seen.rows[i] = rows[i];
  }
  view.seen = std::move(seen);
  return view;
}

// A whole screen leaves out its blank rows.
ScreenView ViewWhole(const std::vector<std::string>& rows, TerminalSize size, size_t budget,
                     size_t offset) {
  SeenScreen seen = {.size = size};
  for (const std::string& row : rows) {
    seen.rows.push_back(row.empty() ? std::optional(row) : std::nullopt);
  }
  return ViewChanges(rows, std::move(seen), budget, offset);
}

// Up, or down if `by` is negative. The rows that come in are unknown.
SeenScreen Scrolled(SeenScreen screen, std::ptrdiff_t by) {
  auto& rows = screen.rows;
  rows.insert(by > 0 ? rows.end() : rows.begin(), std::abs(by), std::nullopt);
  const auto gone = by > 0 ? rows.begin() : rows.end() + by;
  rows.erase(gone, gone + std::abs(by));
  return screen;
}

// The scroll, in rows up, after which most of the text is where it was seen. Often 0.
std::ptrdiff_t LikeliestScroll(const std::vector<std::string>& rows, const SeenScreen& seen) {
  const std::ptrdiff_t count = std::ssize(rows);
  const auto bytes_in_place = [&](std::ptrdiff_t by) {
    size_t bytes = 0;
    for (auto row = std::max<std::ptrdiff_t>(0, -by); row < std::min(count, count - by); ++row) {
      if (seen.rows[row + by] == rows[row]) bytes += rows[row].size();
    }
    return bytes;
  };
  std::pair<size_t, std::ptrdiff_t> best = {bytes_in_place(0), 0};
  for (std::ptrdiff_t by = 1 - count; by < count; ++by) {
    if (const size_t bytes = bytes_in_place(by); bytes > best.first) best = {bytes, by};
  }
  return best.second;
}

ScreenView ViewSince(const std::vector<std::string>& rows, const SeenScreen& seen, size_t budget,
                     size_t offset) {
  ScreenView view = ViewChanges(rows, seen, budget, offset);
  view.summary = view.text.empty() ? "no row changed" : "changed rows";
  // A scroll is harder to follow than the rows themselves, so it must save much.
  const std::ptrdiff_t by = view.text.size() > kMinScrolledBytes ? LikeliestScroll(rows, seen) : 0;
  if (by == 0) return view;
  ScreenView scrolled = ViewChanges(rows, Scrolled(seen, by), budget, offset);
  scrolled.summary = absl::StrCat("all rows moved ", by > 0 ? "up " : "down ", std::abs(by),
                                  ", then these changed");
  return 2 * scrolled.text.size() < view.text.size() ? scrolled : view;
}

struct Jumps {
  size_t count = 0;
  size_t newlines_after_last = 0;
};

// To a given row. A shell or a progress bar does not know its row, and moves only up and down.
Jumps FindJumps(std::string_view output) {
  Jumps jumps;
  terminal::Scanner scanner;
  while (const terminal::Token* token = scanner.Next(output)) {
    if (token->IsCsi('H') || token->IsCsi('f') || token->IsCsi('d')) jumps = {jumps.count + 1, 0};
    if (token->IsControl('\n')) ++jumps.newlines_after_last;
    // What a full-screen program drew has gone with it.
    if (token->IsCsi('l', '?') && token->Parameter(0) == 1049) jumps = {};
  }
  return jumps;
}

bool HighlightsOneOf(const Screen& screen, const std::vector<Line>& lines) {
  return std::ranges::any_of(screen.highlights, [&](const Highlight& highlight) {
    return std::ranges::any_of(lines, [&](const Line& line) {
      const std::string text(absl::StripAsciiWhitespace(line.text));
      return !text.empty() && screen.lines[highlight.row].ends_with(text);
    });
  });
}

}  // namespace

ScreenView ViewScreen(const Screen& screen, const std::optional<SeenScreen>& before, size_t budget,
                      size_t offset) {
  std::vector<std::string> rows = MarkedLines(screen);
  for (std::string& row : rows) CountLongBlanks(row);
  ScreenView view = ViewWhole(rows, screen.size, budget, offset);
  view.summary = "screen";
  if (before && before->size == screen.size && before->rows.size() == rows.size()) {
    ScreenView changes = ViewSince(rows, *before, budget, offset);
    // A screen that did not fit goes on where it stopped.
    if (changes.text.size() < view.text.size() || changes.seen.rows != view.seen.rows) {
      view = std::move(changes);
    }
  }
  if (screen.cursor_visible) {
    absl::StrAppend(&view.summary, ", cursor ", screen.cursor_row + 1, ",", screen.cursor_col + 1);
  }
  return view;
}

bool IsDrawnOnScreen(const Screen& screen, const std::vector<Line>& lines, std::string_view output,
                     bool waits_for_input) {
  // Logs have colours too, but seldom these.
  const bool looks_drawn =
      !screen.cursor_visible || std::ranges::any_of(screen.highlights, &Highlight::by_background);
  const Jumps jumps = FindJumps(output);
  // One jump can be a shell's `clear`.
  if (jumps.count > (looks_drawn ? 0 : 1) && jumps.newlines_after_last <= screen.size.rows) {
    return true;
  }
  return looks_drawn && waits_for_input && lines.size() <= screen.size.rows &&
         HighlightsOneOf(screen, lines);
}

}  // namespace ptyd::tools
