#include "terminal/row_text.h"

#include <utility>

#include "terminal/unicode.h"

namespace ptyd::terminal {
namespace {

// The longest emoji has 35.
constexpr size_t kMaxClusterBytes = 64;

// `text` is "PARAMETERS;URI". A link that the scanner cut would lead somewhere else.
StringTable::Id AddLink(const Token& osc, StringTable& strings) {
  const std::string text = PrintableText(osc.text.substr(2));
  const size_t separator = text.find(';');
  const bool has_uri = separator != std::string::npos && separator + 1 < text.size();
  return has_uri && osc.text.size() < kMaxStringBytes && text.size() + 2 < kMaxStringBytes
             ? strings.Add(text)
             : 0;
}

bool CouldJoinItsNeighbour(Glyph glyph, const StringTable& strings) {
  if (glyph >= kCluster) glyph = DecodeUtf8(strings[glyph - kCluster]).code_point;
  return glyph > 0x7f && glyph < kContinuation && MayJoin(glyph);
}

void AppendCharacter(char32_t character, bool follows_text, const Pen& pen, StringTable& strings,
                     std::vector<Cell>& cells) {
  Joined next = {character, CharacterWidth(character)};
  if (follows_text && !cells.empty() && MayJoin(character)) {
    const int width = cells.back().glyph == kContinuation ? 2 : 1;
    const Cell last = cells[cells.size() - width];
    const Joined joined = JoinGlyph(last.glyph, width, character, strings);
    if (joined.glyph != kBlank) {
      cells.resize(cells.size() - width);
      next = joined;
    }
  }
  if (next.width > 0) cells.push_back({.glyph = next.glyph, .pen = pen});
  if (next.width > 1) cells.push_back({.glyph = kContinuation, .pen = pen});
}

}  // namespace

bool ApplyToPen(const Token& token, StringTable& strings, Pen& pen) {
  if (token.IsCsi('m')) {
    pen.Apply(token);
  } else if (token.IsCsi('q', 0, '"')) {
    pen.set_protected(token.Parameter(0) == 1);
  } else if (token.IsOsc("8;")) {
    pen.set_link(AddLink(token, strings));
  } else {
    return false;
  }
  return true;
}

void CellWriter::ChangePen(const Pen& pen) {
  if (!pen.HasSgrOf(pen_)) output_ += pen.Sgr();
  if (pens_ == Pens::kWhole && pen.link() != pen_.link()) {
    output_.append("\x1b]8;").append(pen.link() == 0 ? ";" : strings_[pen.link()]).append("\x1b\\");
  }
  if (pens_ == Pens::kWhole && pen.is_protected() != pen_.is_protected()) {
    output_ += pen.is_protected() ? "\x1b[1\"q" : "\x1b[0\"q";
  }
  pen_ = pen;
}

void CellWriter::Write(const Row& row, int from, int to) {
  for (int col = from; col < to; ++col) {
    const Cell cell = row.At(col);
    if (cell.glyph == kContinuation) continue;
    SetPen(cell.pen);
    if (pens_ == Pens::kWhole && CouldJoinItsNeighbour(cell.glyph, strings_))
      output_ += kNoOperation;
    AppendGlyph(cell.glyph, strings_, output_);
  }
}

std::vector<Cell> ReadCells(std::string_view output, StringTable& strings) {
  std::vector<Cell> cells;
  Pen pen;
  Scanner scanner;
  bool printed = false;
  while (const Token* token = scanner.Next(output)) {
    const bool follows_text = std::exchange(printed, IsVisible(*token));
    ApplyToPen(*token, strings, pen);
    if (token->kind == Token::kCharacter)
      AppendCharacter(token->code_point, follows_text, pen, strings, cells);
    if (token->kind != Token::kText) continue;
    for (const char byte : token->text) cells.push_back({static_cast<Glyph>(byte), 0, pen});
  }
  return cells;
}

std::string RenderRow(const Row& row, const StringTable& strings, bool ansi) {
  const auto shows = [ansi](const Cell& cell) {
    return (!IsBlank(cell.glyph) && cell.glyph != ' ') || (ansi && !cell.pen.HasSgrOf(Pen()));
  };
  int end = row.size();
  while (end > 0 && !shows(row.cells[end - 1])) --end;
  std::string text;
  CellWriter(strings, ansi ? CellWriter::Pens::kSgrOnly : CellWriter::Pens::kNone, text)
      .Write(row, 0, end);
  if (text.find(kEsc) != std::string::npos) text += Pen().Sgr();
  return text;
}

Joined JoinGlyph(Glyph glyph, int width, char32_t next, StringTable& strings) {
  if (IsTab(glyph)) return {};
  std::string cluster;
  AppendGlyph(glyph, strings, cluster);
  const int joined_width = JoinedWidth(cluster, width, next);
  AppendUtf8(next, cluster);
  if (joined_width == 0 || cluster.size() > kMaxClusterBytes) return {};
  const StringTable::Id id = strings.Add(cluster);
  return id == 0 ? Joined() : Joined{kCluster + id, joined_width};
}

}  // namespace ptyd::terminal
