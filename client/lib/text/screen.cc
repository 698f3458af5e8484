#include "ptyd/screen.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/lib/text/screen_query.h"
#include "proto/errors.h"
#include "proto/limits.h"
#include "terminal/highlights.h"
#include "terminal/modes.h"
#include "terminal/unicode.h"

namespace ptyd {
namespace {

absl::StatusOr<client::ScreenAnswer> AskRedraw(Client& client, std::string_view session,
                                               uint32_t scrollback_lines) {
  PTYD_ASSIGN_OR_RETURN(
      client::ScreenAnswer answer,
      client::AskScreen(client, session, {terminal::Detail::kRedraw, scrollback_lines}));
  // The daemon of release 0.1.0 ignores the limit.
  std::vector<std::string>& lines = answer.snapshot.lines;
  if (lines.size() > scrollback_lines) lines.erase(lines.begin(), lines.end() - scrollback_lines);
  return answer;
}

// Replaces what the terminal has from its cursor's row down, and scrolls off what is above.
Redraw RedrawFromCursorRow(const client::ScreenAnswer& answer, uint32_t viewer_rows) {
  const terminal::ScreenSnapshot& snapshot = answer.snapshot;
  const uint32_t rows = viewer_rows == 0 ? snapshot.rows : viewer_rows;
  return {.bytes = terminal::RedrawWithScrollback(snapshot, rows),
          .cursor = answer.cursor,
          .size = {snapshot.cols, snapshot.rows},
          .approximate = snapshot.approximate};
}

// Leaves the lines plain.
std::vector<Highlight> TakeHighlights(terminal::ScreenSnapshot& snapshot) {
  terminal::HighlightedRows found = terminal::FindHighlights(snapshot.lines, snapshot.cols);
  snapshot.lines = std::move(found.text);
  std::vector<Highlight> highlights;
  for (const terminal::HighlightSpan& span : found.spans) {
    highlights.push_back({span.row, span.begin, span.end, span.by_background});
  }
  return highlights;
}

}  // namespace

absl::StatusOr<client::ScreenAnswer> client::AskScreen(Client& client, std::string_view session,
                                                       const terminal::ScreenRequest& request) {
  const std::string query = terminal::EncodeRequest(request);
  PTYD_ASSIGN_OR_RETURN(const Snapshot answer, client.QueryScreen(session, query));
  std::optional<terminal::ScreenSnapshot> snapshot = terminal::DecodeSnapshot(answer.payload);
  if (!snapshot || snapshot->rows > kMaxRows || snapshot->cols > kMaxCols) {
    return MakeError(wire::Error::INTERNAL, "the screen's description is malformed");
  }
  return ScreenAnswer{*std::move(snapshot), answer.cursor};
}

absl::StatusOr<Screen> ReadScreen(Client& client, std::string_view session,
                                  const ScreenOptions& options) {
  if (options.ansi && options.highlights) {
    return MakeError(wire::Error::BAD_REQUEST, "a screen has either colours or highlights");
  }
  const bool pens = options.ansi || options.highlights;
  const auto detail = pens ? terminal::Detail::kAnsi : terminal::Detail::kText;
  PTYD_ASSIGN_OR_RETURN(client::ScreenAnswer answer, client::AskScreen(client, session, {detail}));
  terminal::ScreenSnapshot& snapshot = answer.snapshot;
  std::vector<Highlight> highlights;
  if (options.highlights) highlights = TakeHighlights(snapshot);
  if (!pens) {
    for (std::string& line : snapshot.lines) line = terminal::PrintableText(line);
  }
  const terminal::Modes modes = terminal::Modes::After(snapshot.modes);
  return Screen{.size = {snapshot.cols, snapshot.rows},
                .lines = std::move(snapshot.lines),
                .cursor_row = snapshot.cursor_row,
                .cursor_col = snapshot.cursor_col,
                .cursor_visible = modes.Has(terminal::kCursorVisible),
                .title = terminal::PrintableText(snapshot.title),
                .alternate = modes.Has(terminal::kAlternateScreen),
                .approximate = snapshot.approximate,
                .cursor = answer.cursor,
                .highlights = std::move(highlights)};
}

std::vector<std::string> MarkedLines(const Screen& screen) {
  std::vector<std::string> lines = screen.lines;
  // Backwards, so that a mark moves no highlight that is still to be marked.
  for (auto it = screen.highlights.rbegin(); it != screen.highlights.rend(); ++it) {
    lines[it->row].insert(it->end, "»").insert(it->begin, "«");
  }
  return lines;
}

absl::StatusOr<Redraw> ReadRedraw(Client& client, std::string_view session, uint32_t viewer_rows,
                                  uint32_t scrollback_lines) {
  PTYD_ASSIGN_OR_RETURN(const client::ScreenAnswer answer,
                        AskRedraw(client, session, scrollback_lines));
  return RedrawFromCursorRow(answer, viewer_rows);
}

absl::StatusOr<Redraw> ReadRepaint(Client& client, std::string_view session, uint32_t viewer_rows) {
  PTYD_ASSIGN_OR_RETURN(const client::ScreenAnswer answer, AskRedraw(client, session, 0));
  const terminal::ScreenSnapshot& snapshot = answer.snapshot;
  Redraw redraw = RedrawFromCursorRow(answer, viewer_rows);
  // Up to the screen's first row. That need not be the terminal's, which may have taken lines back
  // from its scrollback when it grew. Under a full-screen program the cursor does not tell.
  const bool alternate = terminal::Modes::After(snapshot.modes).Has(terminal::kAlternateScreen);
  const uint32_t up = alternate ? kMaxRows : snapshot.cursor_row;
  if (up > 0) redraw.bytes.insert(0, absl::StrCat("\x1b[", up, "A"));
  return redraw;
}

}  // namespace ptyd
