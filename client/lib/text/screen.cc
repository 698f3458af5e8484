#include "ptyd/screen.h"

#include <algorithm>
#include <utility>

#include "client/lib/text/screen_query.h"
#include "proto/errors.h"
#include "proto/limits.h"
#include "terminal/modes.h"
#include "terminal/unicode.h"

namespace ptyd {

absl::StatusOr<client::ScreenAnswer> client::AskScreen(Client& client, std::string_view session,
                                                       terminal::Detail detail) {
  const char query = static_cast<char>(detail);
  PTYD_ASSIGN_OR_RETURN(const Snapshot answer, client.QueryScreen(session, {&query, 1}));
  std::optional<terminal::ScreenSnapshot> snapshot = terminal::DecodeSnapshot(answer.payload);
  if (!snapshot || snapshot->rows > kMaxRows || snapshot->cols > kMaxCols) {
    return MakeError(wire::Error::INTERNAL, "the screen's description is malformed");
  }
  return ScreenAnswer{*std::move(snapshot), answer.cursor};
}

absl::StatusOr<Screen> ReadScreen(Client& client, std::string_view session,
                                  const ScreenOptions& options) {
  const auto detail = options.ansi ? terminal::Detail::kAnsi : terminal::Detail::kText;
  PTYD_ASSIGN_OR_RETURN(client::ScreenAnswer answer, client::AskScreen(client, session, detail));
  terminal::ScreenSnapshot& snapshot = answer.snapshot;
  if (!options.ansi) {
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
                .cursor = answer.cursor};
}

absl::StatusOr<Redraw> ReadRedraw(Client& client, std::string_view session, uint32_t viewer_rows) {
  PTYD_ASSIGN_OR_RETURN(const client::ScreenAnswer answer,
                        client::AskScreen(client, session, terminal::Detail::kRedraw));
  const uint32_t rows = viewer_rows == 0 ? answer.snapshot.rows : viewer_rows;
  return Redraw{terminal::RedrawWithScrollback(answer.snapshot, rows), answer.cursor};
}

}  // namespace ptyd
