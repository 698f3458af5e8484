#include "terminal/clean_text.h"

#include <algorithm>

#include "base/utf8.h"
#include "terminal/plain_lines.h"
#include "terminal/unicode.h"

namespace ptyd::terminal {
namespace {

// A draft of a longer line has only its end.
constexpr int kMaxDraftColumns = 4096;
// With fewer, the emulator has to replace wide characters.
constexpr int kFewestColumns = 2;

size_t HashOfLine(std::string_view text) { return std::hash<std::string_view>()(text) | 1; }

bool ChangesMode(const Token& token, char code, bool (*is_mode)(int)) {
  return token.IsCsi(code, '?') &&
         std::any_of(token.parameters.begin(), token.parameters.begin() + token.parameter_count,
                     is_mode);
}

bool ClearsScreen(const Token& token) {
  const auto is_columns_mode = [](int mode) { return mode == 3; };
  return (token.IsCsi('J') && token.Parameter(0) == 2) || token.IsEscape('c') ||
         ChangesMode(token, 'h', is_columns_mode) || ChangesMode(token, 'l', is_columns_mode);
}

// These make a screenful of text from a few bytes, and no program writes its messages with them.
bool FillsArea(const Token& token) {
  return token.kind == Token::kEscape ? token.intermediate == '#'
                                      : token.kind == Token::kCsi && token.intermediate == '$';
}

bool HasOnlySpaces(const Row& row) {
  return std::ranges::all_of(
      row.cells, [](const Cell& cell) { return cell.glyph == ' ' || IsBlank(cell.glyph); });
}

// Whether a line goes on being written after `token`, as it does after a colour.
bool KeepsLineGoing(const Token& token) {
  if (token.kind == Token::kEscape) return token.intermediate != 0 || token.code == '\\';
  if (token.kind == Token::kCsi) return token.IsCsi('K') && token.Parameter(0) == 0;
  return token.kind != Token::kControl || token.code < '\b' || token.code > '\r';
}

}  // namespace

CleanText::CleanText(int cols, int rows, LineSink sink) : sink_(std::move(sink)) {
  emulator_.emplace(std::max(cols, kFewestColumns), rows, static_cast<History&>(*this));
}

void CleanText::Feed(std::string_view bytes) {
  if (bytes.empty()) return;
  if (std::exchange(may_be_cut_, false)) bytes.remove_prefix(CutSequenceLength(bytes));
  // A character that begins before the start belongs to what is recalled.
  for (; recalling_ && scanner_.in_character() && !bytes.empty(); bytes.remove_prefix(1)) {
    if (!IsContinuationByte(bytes.front())) break;
    FeedWithinLine(bytes.substr(0, 1));
    emulator_->MarkAllOld();
  }
  recalling_ = false;
  // Up to where it has been looked at for plain lines, as the number of bytes after that.
  size_t looked_up_to = bytes.size();
  for (size_t end = 0; (end = bytes.find('\n')) != std::string_view::npos;) {
    FeedWithinLine(bytes.substr(0, end));
    NewLine();
    bytes.remove_prefix(end + 1);
    if (bytes.size() > looked_up_to || !CanBypassScreen()) continue;
    const size_t plain = PlainLines(bytes.substr(0, kMaxCleanLineBytes / 4));
    looked_up_to = bytes.size() - plain;
    bytes.remove_prefix(BypassScreen(bytes.substr(0, plain)));
  }
  FeedWithinLine(bytes);
}

void CleanText::FeedWithinLine(std::string_view bytes) {
  while (const Token* token = scanner_.Next(bytes)) Apply(*token);
}

void CleanText::Apply(const Token& token) {
  if (token.kind == Token::kText || token.kind == Token::kCharacter || token.IsControl('\t')) {
    return Print(token);
  }
  const bool spares_last_column =
      token.IsCsi('K') && KeepsLineGoing(token) && emulator_->cursor().wrap_due;
  if (token.IsCsi('m') || spares_last_column || FillsArea(token)) return;
  if (!KeepsLineGoing(token)) {
    if (!token.IsCsi('b')) GiveDraft();
    after_newline_ = false;
  }
  ApplySequence(token);
}

void CleanText::ApplySequence(const Token& token) {
  const bool leaves_alternate = ChangesMode(token, 'l', IsAlternateScreenMode);
  const bool clears_main =
      ClearsScreen(token) && (!emulator_->on_alternate() || token.IsEscape('c'));
  // What was taken for the main screen was not, and is about to be written over.
  if (clears_main || (leaves_alternate && screen_unknown_)) EndPage();
  if (token.IsCsi('b')) {
    Token one_row = token;
    one_row.parameters[0] = std::min(token.Parameter(0), emulator_->cols());
    return emulator_->Apply(one_row);
  }
  emulator_->Apply(token);
  if (leaves_alternate || emulator_->on_alternate()) screen_unknown_ = false;
}

void CleanText::Print(const Token& token) {
  const Cursor& cursor = emulator_->cursor();
  const bool on_new_line = cursor_row().note.number == 0 && !emulator_->on_alternate();
  if (std::exchange(after_newline_, false) && on_new_line) emulator_->MoveTo({cursor.at.row, 0});
  has_draft_ = printed_since_newline_ = true;
  // A row at a time, so that each gets its note.
  std::string_view ascii = token.kind == Token::kText ? token.text : "";
  do {
    if (!cursor.wrap_due && cursor.at.col < cursor_row().TextWidth())
      cursor_row().note.overprinted = true;
    NumberCursorRow();
    const std::string_view part = ascii.substr(0, emulator_->ColumnsToNextMargin());
    ascii.remove_prefix(part.size());
    if (token.kind == Token::kText) emulator_->PrintAscii(part);
    if (token.kind == Token::kControl) PrintTab();
    if (token.kind == Token::kCharacter) PrintCharacter(token.code_point);
    NumberCursorRow();
  } while (!ascii.empty());
}

// A mark that has nothing to combine with gets a column of its own.
void CleanText::PrintCharacter(char32_t code_point) {
  const int col = emulator_->BeforeCursor().col;
  const bool alone =
      (col < 0 || IsBlank(cursor_row().At(col).glyph)) && CharacterWidth(code_point) == 0;
  if (alone || !emulator_->PrintCharacter(code_point)) emulator_->Print(code_point, 1);
}

void CleanText::NumberCursorRow() {
  if (cursor_row().note.number == 0) cursor_row().note.number = newlines_ + 1;
}

// A tab that only passes over text is a move.
void CleanText::PrintTab() {
  const Cursor cursor = emulator_->cursor();
  const int stop = emulator_->NextTabStop();
  const int width = std::max(stop - cursor.at.col, 1);
  if (cursor.wrap_due || cursor.at.col >= cursor_row().TextWidth())
    emulator_->Print(kTab + width, 1);
  if (stop > cursor.at.col) emulator_->MoveTo({cursor.at.row, stop});
}

void CleanText::NewLine() {
  ShowCutCharacter();
  scanner_.Reset();
  GiveDraft();
  NumberCursorRow();
  Row& row = cursor_row();
  if (row.note.before_start && row.TextWidth() == 0) row.note.before_start = false;
  static const Token kLineFeed = {.kind = Token::kControl, .code = '\n'};
  const uint64_t number_above = row.wrapped ? 0 : row.note.number;
  emulator_->Apply(kLineFeed);
  // A line editor leaves a row that it wrapped into and then gave up. A new line starts there.
  Row& next = cursor_row();
  if (next.note.number <= number_above && HasOnlySpaces(next)) next.note.number = 0;
  ++newlines_;
  after_newline_ = true;
  printed_since_newline_ = false;
}

void CleanText::ShowCutCharacter() {
  // NUL shows as nothing, but tells the scanner that the character will not be completed.
  if (scanner_.in_character()) FeedWithinLine(std::string_view("\0", 1));
}

void CleanText::GiveDraft() {
  if (!std::exchange(has_draft_, false) || !draft_sink_) return;
  const Grid& grid = emulator_->grid();
  const Position cursor = emulator_->cursor().at;
  const int most_rows = kMaxDraftColumns / grid.cols();
  int row = cursor.row;
  while (row > std::max(cursor.row - most_rows, 0) && grid[row - 1].wrapped) --row;
  LineJoiner joiner;
  std::optional<JoinedLine> line;
  do {
    line = joiner.Add(grid[row], grid.cols(), emulator_->strings(),
                      row == cursor.row ? cursor.col : 0);
  } while (grid[row++].wrapped && row <= cursor.row + most_rows);
  if (!line) line = joiner.EndLine();
  if (line && !line->text.empty()) draft_sink_(line->text);
}

// Most output is a log. A line of it that a screenful of others follows is out of every sequence's
// reach, and needs no drawing.
bool CleanText::CanBypassScreen() const {
  if (emulator_->on_alternate() || !emulator_->IsReadyForPlainText()) return false;
  const Grid& grid = emulator_->grid();
  const int first = emulator_->cursor().at.row;
  if (first > 0 && grid[first - 1].wrapped) return false;
  for (int row = first; row < grid.rows(); ++row) {
    const RowNote& note = grid[row].note;
    if (note.number != 0 || note.before_start || grid[row].WidthInLine(grid.cols()) > 0)
      return false;
  }
  return true;
}

// Returns how many bytes it took.
size_t CleanText::BypassScreen(std::string_view plain_lines) {
  size_t taken = plain_lines.size();
  const auto leaves_column_known = [&] {
    return plain_lines[taken - 2] == '\r' ||
           (plain_lines[taken] >= ' ' && plain_lines[taken] <= '~');
  };
  for (int left = 0; taken > 1 && (left < emulator_->rows() || !leaves_column_known()); ++left) {
    taken = plain_lines.rfind('\n', taken - 2) + 1;
  }
  if (taken <= 1) return 0;
  EndPage();
  std::string buffer;
  for (std::string_view rest = plain_lines.substr(0, taken); !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n') + 1);
    sink_(++newlines_, TextOfPlainLine(line, buffer));
    rest.remove_prefix(line.size());
  }
  emulator_->MoveTo({emulator_->cursor().at.row, 0});
  return taken;
}

void CleanText::Resize(int cols, int rows) {
  emulator_->Resize(std::max(cols, kFewestColumns), rows);
}

void CleanText::Jump(uint64_t newlines_before) {
  scanner_.Reset();
  HandOverShowing();
  const int cols = emulator_->cols();
  const int rows = emulator_->rows();
  emulator_.emplace(cols, rows, static_cast<History&>(*this));
  // After much output the cursor is in the last row. A program may go back to where it saved it.
  FeedWithinLine(Csi("", rows, "H\0337"));
  newlines_ = newlines_before;
  may_be_cut_ = screen_unknown_ = true;
  printed_since_newline_ = false;
}

void CleanText::Recall(std::string_view bytes) {
  LineSink sink = std::exchange(sink_, [](uint64_t, std::string_view) {});
  auto draft_sink = std::exchange(draft_sink_, nullptr);
  Feed(bytes);
  sink_ = std::move(sink);
  draft_sink_ = std::move(draft_sink);
  joiner_ = {};
  emulator_->MarkAllOld();
  for (Grid* grid : {&emulator_->main_grid(), &emulator_->grid()}) {
    for (int row = 0; row < grid->rows(); ++row) {
      (*grid)[row].note.before_start = (*grid)[row].note.number != 0;
    }
  }
  cursor_row().note.before_start = false;
  recalling_ = true;
}

void CleanText::Add(const Row& row, int cols, const StringTable& strings) {
  if (const auto line = joiner_.Add(row, cols, strings)) HandOver(*line, row.note);
  if (joiner_.open_bytes() >= kMaxCleanLineBytes) HandOver(joiner_.TakeOpenPart());
}

void CleanText::EndLine() {
  if (const auto line = joiner_.EndLine()) HandOver(*line);
}

void CleanText::HandOver(const JoinedLine& line, const RowNote& note) {
  if (note.handed_over != 0 && note.handed_over == HashOfLine(line.text)) return;
  for (int i = 0; i < line.blank_rows_before && note.handed_over == 0; ++i) sink_(line.number, "");
  sink_(line.number, line.text);
}

void CleanText::AppendShowing(const Grid& grid, Position cursor, LineJoiner& joiner,
                              std::vector<ShowingLine>& lines) const {
  for (int row = 0; row < grid.rows(); ++row) {
    const int cursor_col = row == cursor.row ? cursor.col : 0;
    if (auto line = joiner.Add(grid[row], grid.cols(), emulator_->strings(), cursor_col)) {
      lines.push_back({*std::move(line), row, /*finished=*/row < cursor.row});
    }
  }
  while (!lines.empty() && !lines.back().finished && lines.back().text.empty()) lines.pop_back();
  joiner.EndPage();
}

std::vector<CleanText::ShowingLine> CleanText::ShowingOnMain(LineJoiner& joiner) const {
  std::vector<ShowingLine> lines;
  AppendShowing(emulator_->main_grid(), emulator_->main_cursor().at, joiner, lines);
  return lines;
}

std::vector<CleanText::ShowingLine> CleanText::Showing() const {
  LineJoiner joiner = joiner_;
  std::vector<ShowingLine> lines = ShowingOnMain(joiner);
  if (emulator_->on_alternate())
    AppendShowing(emulator_->grid(), emulator_->cursor().at, joiner, lines);
  return lines;
}

void CleanText::HandOverFinished() {
  LineJoiner joiner = joiner_;
  for (const ShowingLine& line : ShowingOnMain(joiner)) {
    if (!line.finished) break;
    RowNote& note = emulator_->main_grid()[line.row].note;
    HandOver(line, note);
    note.handed_over = HashOfLine(line.text);
  }
}

void CleanText::EndPage() {
  Grid& grid = emulator_->main_grid();
  for (const ShowingLine& line : ShowingOnMain(joiner_)) HandOver(line, grid[line.row].note);
  grid.ScrollUp(grid.whole(), grid.rows(), Pen());
}

void CleanText::Finish() {
  ShowCutCharacter();
  scanner_.Reset();
  HandOverShowing();
}

void CleanText::HandOverShowing() {
  EndPage();
  Grid& grid = emulator_->grid();
  std::vector<ShowingLine> lines;
  AppendShowing(grid, emulator_->cursor().at, joiner_, lines);
  for (const ShowingLine& line : lines) HandOver(line);
  grid.ScrollUp(grid.whole(), grid.rows(), Pen());
}

uint64_t CleanText::line_count() const { return newlines_ + (printed_since_newline_ ? 1 : 0); }

}  // namespace ptyd::terminal
