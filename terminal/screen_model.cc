#include "terminal/screen_model.h"

#include <algorithm>
#include <utility>

#include "terminal/queries.h"
#include "terminal/redraw.h"
#include "terminal/row_text.h"

namespace ptyd::terminal {
namespace {

constexpr size_t kMaxBacklogBytes = size_t{2} << 20;

// How many bytes at the end start a character or sequence without finishing it. A long string is
// left to the scanner.
size_t UnfinishedEnd(std::string_view bytes) {
  bytes.remove_prefix(bytes.size() - std::min(bytes.size(), kMaxStringBytes));
  const size_t escape = bytes.rfind(kEsc);
  if (escape == std::string_view::npos) return UnfinishedUtf8Bytes(bytes);
  bytes.remove_prefix(escape);
  Scanner scanner;
  while (scanner.Next(bytes) != nullptr) continue;
  return scanner.pending();
}

}  // namespace

void ScreenModel::Feed(std::string_view bytes, std::string* answers) {
  const std::string joined = unfinished_.empty() ? "" : unfinished_.append(bytes);
  if (!joined.empty()) bytes = joined;
  const size_t finished = bytes.size() - UnfinishedEnd(bytes);
  unfinished_ = bytes.substr(finished);
  Take(bytes.substr(0, finished), answers);
  // The ESC that is held back still ends the string, or breaks off whatever else is before it.
  if (unfinished_.starts_with(kEsc) && scanner_.pending() > 0) {
    Draw({&kEsc, 1}, answers);
    scanner_.Reset();
  }
}

void ScreenModel::Take(std::string_view bytes, std::string* answers) {
  if (bytes.empty()) return;
  const bool can_wait =
      scanner_.pending() == 0 && emulator_.IsReadyForPlainText() && UnfinishedUtf8Bytes(bytes) == 0;
  if (can_wait && backlog_.AddIfPlain(bytes)) {
    SkipScrolledAway();
    if (backlog_.bytes() > kMaxBacklogBytes) DrawBacklog();
  } else {
    DrawBacklog();
    Draw(bytes, answers);
  }
}

void ScreenModel::Draw(std::string_view bytes, std::string* answers) {
  while (const Token* token = scanner_.Next(bytes)) {
    emulator_.Apply(*token);
    if (answers != nullptr && IsQuery(*token)) *answers += AnswerQuery(*token);
  }
}

void ScreenModel::DrawBacklog() {
  while (!backlog_.empty()) Draw(backlog_.TakeFirst(), nullptr);
}

void ScreenModel::SkipScrolledAway() {
  // Wherever the cursor is, so many lines take it to the bottom and replace the screen.
  const size_t for_screen = 2 * static_cast<size_t>(emulator_.rows());
  const size_t for_scrollback = emulator_.on_alternate() ? 0 : scrollback_.max_lines();
  const auto has_plenty = [&] {
    const size_t lines = backlog_.lines_after_first();
    return lines >= for_screen + (backlog_.bytes() > kMaxBacklogBytes ? 0 : for_scrollback);
  };
  if (!has_plenty()) return;
  const bool stays_old = emulator_.on_alternate() && emulator_.ShowsOldCells();
  while (has_plenty()) {
    const std::string skipped = backlog_.TakeFirst();
    skipped_bytes_ += skipped.size();
    for (std::string_view rest = PartThatSetsPen(skipped); !rest.empty();) {
      const Token* token = scanner_.Next(rest);
      if (token != nullptr && (token->IsCsi('m') || token->IsOsc("8;"))) emulator_.Apply(*token);
    }
  }
  Draw(emulator_.on_alternate() ? "\x1b[H\x1b[2J" : "\x1b[H\x1b[2J\x1b[3J", nullptr);
  if (stays_old) emulator_.MarkAllOld();
}

const Emulator& ScreenModel::emulator() {
  DrawBacklog();
  return emulator_;
}

void ScreenModel::Resize(int cols, int rows) {
  const bool approximate = emulator().ShowsOldCells();
  emulator_.Resize(cols, rows);
  if (approximate) emulator_.MarkAllOld();
}

void ScreenModel::MarkGap() {
  DrawBacklog();
  unfinished_.clear();
  scanner_.Reset();
  emulator_.MarkAllOld();
}

std::string ScreenModel::AnswerQuery(const Token& query) const {
  const Area origin = emulator_.Addressable();
  return Answer(query, {.modes = emulator_.modes(),
                        .cols = emulator_.cols(),
                        .rows = emulator_.rows(),
                        .cursor_row = emulator_.cursor().at.row - origin.top + 1,
                        .cursor_col = emulator_.cursor().at.col - origin.left + 1});
}

std::string ScreenModel::Checkpoint() const {
  // The daemon keeps only so much of it, and a palette can be long.
  return emulator_.labels().Establish() + emulator_.modes().Establish();
}

std::string ScreenModel::Snapshot(const ScreenRequest& request, size_t max_bytes) {
  DrawBacklog();
  ScreenSnapshot snapshot = Describe(request.detail, /*pens=*/request.detail != Detail::kText);
  std::string encoded = EncodeSnapshot(snapshot);
  if (encoded.size() <= max_bytes) {
    if (request.detail != Detail::kRedraw) return encoded;
    snapshot.lines = scrollback_.LastLines(request.scrollback_lines, max_bytes - encoded.size());
    snapshot.last_line_is_open = !snapshot.lines.empty() && scrollback_.last_line_is_open();
    return EncodeSnapshot(snapshot);
  }
  snapshot = Describe(request.detail, /*pens=*/false);
  snapshot.approximate = true;
  encoded = EncodeSnapshot(snapshot);
  if (encoded.size() <= max_bytes) return encoded;
  for (std::string& line : snapshot.lines) line.clear();
  if (request.detail == Detail::kRedraw) snapshot.redraw = snapshot.modes;
  return EncodeSnapshot(snapshot);
}

ScreenSnapshot ScreenModel::Describe(Detail detail, bool pens) const {
  ScreenSnapshot snapshot = {.cols = static_cast<uint32_t>(emulator_.cols()),
                             .rows = static_cast<uint32_t>(emulator_.rows()),
                             .cursor_row = static_cast<uint32_t>(emulator_.cursor().at.row),
                             .cursor_col = static_cast<uint32_t>(emulator_.cursor().at.col),
                             .approximate = emulator_.ShowsOldCells(),
                             .title = emulator_.labels().title(),
                             .modes = emulator_.modes().Establish()};
  if (detail == Detail::kText || detail == Detail::kAnsi) {
    for (int row = 0; row < emulator_.rows(); ++row) {
      snapshot.lines.push_back(RenderRow(emulator_.grid()[row], emulator_.strings(), pens));
    }
  }
  if (detail == Detail::kRedraw) snapshot.redraw = RedrawOf(emulator_, pens);
  return snapshot;
}

}  // namespace ptyd::terminal
