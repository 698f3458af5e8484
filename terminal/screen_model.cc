#include "terminal/screen_model.h"

#include "terminal/queries.h"
#include "terminal/unicode.h"

namespace ptyd::terminal {
namespace {

constexpr size_t kMaxBacklogBytes = size_t{256} << 10;
constexpr size_t kLinesPerMark = 32;
// Longer lines are left to the scanner, which counts their wraps.
constexpr size_t kMaxSkimmedBytes = kLinesPerMark * 256;

// A plain token leaves no trace once the screen has scrolled, except in the pen. Selecting ASCII is
// plain if ASCII is selected already: terminfo does that at the end of each colour.
bool IsPlain(const Token& token, const Modes& modes) {
  switch (token.kind) {
    case Token::kControl:
      return token.code != '\x0e' && (token.code != '\x0f' || modes.in_ascii());
    case Token::kCsi:
      return token.IsCsi('m') || token.IsCsi('K') || token.IsCsi('G') || token.IsCsi('C');
    case Token::kEscape:
      return token.IsEscape('\\') ||
             (token.intermediate == '(' && token.code == 'B' && modes.in_ascii());
    case Token::kString:
      return !IsQuery(token);
    default:
      return true;
  }
}

bool SetsTitle(const Token& token) {
  return token.kind == Token::kString && token.code == ']' &&
         (token.text.starts_with("0;") || token.text.starts_with("2;"));
}

// The next kLinesPerMark lines, if they have all come and only print in colour. Otherwise empty.
std::string_view LogLines(std::string_view bytes) {
  bytes = bytes.substr(0, kMaxSkimmedBytes);
  size_t end = 0;
  for (size_t line = 0; line < kLinesPerMark; ++line) {
    end = bytes.find('\n', end);
    if (end++ == std::string_view::npos) return {};
  }
  const std::string_view lines = bytes.substr(0, end);
  const bool shifts = lines.find('\x0e') < end || lines.find('\x0f') < end;
  return !shifts && TextAndColors(lines) == end ? lines : "";
}

// Scans only from the last sequence that resets the pen, since those before it have no effect.
void ApplyColors(std::string_view lines, Pen& pen) {
  const size_t start = lines.find(kEsc);
  if (start == std::string_view::npos) return;
  const auto resets = [](auto rest) { return rest.starts_with("[0m") || rest.starts_with("[m"); };
  size_t last = lines.rfind(kEsc);
  while (last > start && !resets(lines.substr(last + 1))) last = lines.rfind(kEsc, last - 1);
  lines.remove_prefix(last);
  Scanner scanner;
  while (const Token* token = scanner.Next(lines)) {
    if (token->IsCsi('m')) pen.Apply(*token);
  }
}

}  // namespace

void ScreenModel::Feed(std::string_view bytes, std::string* answers) {
  backlog_ += bytes;
  while (const Token* token = scanner_.Next(bytes)) {
    const size_t end_offset = backlog_.size() - bytes.size();
    if (IsPlain(*token, emulator_.modes())) {
      NotePlain(*token, end_offset);
      if (!marks_.empty() && marks_.back().offset == end_offset) SkimLogLines(bytes);
      continue;
    }
    DrawUpTo(end_offset);
    if (answers != nullptr && IsQuery(*token)) *answers += AnswerQuery(*token);
  }
  DropScrolledAway();
  if (backlog_.size() - drawn_ > kMaxBacklogBytes) DrawUpTo(backlog_.size());
  Discard(drawn_);
}

void ScreenModel::NotePlain(const Token& token, size_t end_offset) {
  if (token.IsCsi('m')) pen_.Apply(token);
  if (SetsTitle(token)) title_ = PrintableText(token.text.substr(2));
  if (token.kind == Token::kText) lines_since_mark_ += CertainWraps(token.text.size());
  const bool control = token.kind == Token::kControl;
  if (control && token.code == '\n' && pending() == 0 && ++lines_since_mark_ >= kLinesPerMark) {
    marks_.push_back({end_offset, pen_, after_return_});
    lines_since_mark_ = 0;
  }
  after_return_ = control && token.code == '\r';
}

// The quick way through a log. It has the same effect as NotePlain on each token.
void ScreenModel::SkimLogLines(std::string_view& bytes) {
  for (std::string_view lines = LogLines(bytes); !lines.empty(); lines = LogLines(bytes)) {
    ApplyColors(lines, pen_);
    bytes.remove_prefix(lines.size());
    marks_.push_back({backlog_.size() - bytes.size(), pen_, lines.ends_with("\r\n")});
  }
}

// How often a run of text wraps at least. Wraps count as lines, or else a flood of long lines would
// fill the backlog before any of it could be dropped.
size_t ScreenModel::CertainWraps(size_t characters) const {
  const auto cols = static_cast<size_t>(emulator_.grid().cols());
  return characters > cols && emulator_.modes().Has(kAutoWrap) ? (characters - 1) / cols : 0;
}

void ScreenModel::DrawUpTo(size_t offset) {
  DropScrolledAway();
  std::string_view bytes = std::string_view(backlog_).substr(drawn_, offset - drawn_);
  while (const Token* token = drawing_scanner_.Next(bytes)) emulator_.Apply(*token);
  drawn_ = offset;
  pen_ = emulator_.pen();
  marks_.clear();
  lines_since_mark_ = 0;
  after_return_ = false;
}

void ScreenModel::DropScrolledAway() {
  // Wherever the cursor is, so many lines take it to the bottom and replace all that is kept.
  const int rows = emulator_.grid().rows();
  const size_t needed = (2 * static_cast<size_t>(rows) + kScrollbackLines) / kLinesPerMark + 2;
  const Modes& modes = emulator_.modes();
  const bool has_margins =
      modes.top_margin() != 0 || (modes.bottom_margin() != 0 && modes.bottom_margin() < rows);
  if (marks_.size() < needed || has_margins) return;
  marks_.erase(marks_.begin(), marks_.end() - static_cast<ptrdiff_t>(needed));
  const Mark& mark = marks_.front();
  skipped_bytes_ += mark.offset - drawn_;
  drawn_ = mark.offset;
  drawing_scanner_.Reset();
  emulator_.SkipTo(mark.pen);
  if (!mark.in_first_column) approximate_ = true;
}

void ScreenModel::Discard(size_t bytes) {
  backlog_.erase(0, bytes);
  drawn_ -= bytes;
  for (Mark& mark : marks_) mark.offset -= bytes;
}

void ScreenModel::Resize(int cols, int rows) {
  DrawUpTo(backlog_.size());
  emulator_.Resize(cols, rows);
}

void ScreenModel::MarkGap() {
  // CAN ends whatever the gap cut, without the cost of drawing.
  Feed({&kCancel, 1}, nullptr);
  approximate_ = true;
}

std::string ScreenModel::AnswerQuery(const Token& query) const {
  return Answer(query, {.modes = emulator_.modes(),
                        .cols = emulator_.grid().cols(),
                        .rows = emulator_.grid().rows(),
                        .cursor_row = emulator_.cursor().row + 1,
                        .cursor_col = emulator_.cursor().col + 1});
}

std::string ScreenModel::TitleSequence() const {
  return title_.empty() ? "" : "\x1b]2;" + title_ + '\a';
}

std::string ScreenModel::Checkpoint() const {
  return emulator_.modes().Establish() + TitleSequence();
}

std::string ScreenModel::Snapshot(Detail detail, size_t max_bytes) {
  DrawUpTo(backlog_.size());
  std::string encoded = EncodeSnapshot(Describe(detail, /*ansi=*/detail != Detail::kText));
  if (encoded.size() <= max_bytes) return encoded;
  ScreenSnapshot plain = Describe(detail, /*ansi=*/false);
  plain.approximate = true;
  encoded = EncodeSnapshot(plain);
  if (encoded.size() <= max_bytes) return encoded;
  for (std::string& line : plain.lines) line.clear();
  if (detail == Detail::kRedraw) plain.redraw = plain.modes;
  return EncodeSnapshot(plain);
}

ScreenSnapshot ScreenModel::Describe(Detail detail, bool ansi) const {
  const Grid& grid = emulator_.grid();
  ScreenSnapshot snapshot = {.cols = static_cast<uint32_t>(grid.cols()),
                             .rows = static_cast<uint32_t>(grid.rows()),
                             .cursor_row = static_cast<uint32_t>(emulator_.cursor().row),
                             .cursor_col = static_cast<uint32_t>(emulator_.cursor().col),
                             .approximate = approximate_,
                             .title = title_,
                             .modes = emulator_.modes().Establish()};
  if (detail == Detail::kText || detail == Detail::kAnsi) {
    for (int row = 0; row < grid.rows(); ++row) snapshot.lines.push_back(grid.Render(row, ansi));
  }
  if (detail == Detail::kRedraw) {
    if (ansi) snapshot.lines.assign(emulator_.scrollback().begin(), emulator_.scrollback().end());
    snapshot.redraw = TitleSequence() + emulator_.Redraw(ansi);
  }
  return snapshot;
}

}  // namespace ptyd::terminal
