#include "terminal/queries.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <string_view>

namespace ptyd::terminal {
namespace {

struct CsiShape {
  char leader;
  char intermediate;
  char code;
};

// From xterm's list of control sequences, with kitty's keyboard query.
constexpr std::array<CsiShape, 19> kCsiQueries = {{
    {0, 0, 'c'},    {'>', 0, 'c'},   {'=', 0, 'c'},  // device attributes
    {0, 0, 'n'},    {'?', 0, 'n'},                   // status and cursor position
    {0, '$', 'p'},  {'?', '$', 'p'},                 // modes
    {'>', 0, 'q'},                                   // name and version
    {'?', 0, 'u'},  {'?', 0, 'm'},                   // keyboard protocols
    {'?', 0, 'S'},                                   // graphics
    {0, 0, 'x'},    {0, '$', 'w'},   {0, '$', 'u'},  // parameters and state
    {0, '*', 'y'},  {0, '#', '|'},   {0, '"', 'v'},  // checksums, attributes and extent
    {0, '\'', '|'}, {0, '#', 'R'},                   // locator and palette stack
}};

bool IsCsiQuery(const Token& token) {
  if (token.IsCsi('m')) return false;
  // The other window operations move or resize it, or keep titles.
  if (token.IsCsi('t')) return token.Parameter(0) >= 11 && token.Parameter(0) <= 21;
  return std::ranges::any_of(kCsiQueries, [&token](const CsiShape& shape) {
    return token.IsCsi(shape.code, shape.leader, shape.intermediate);
  });
}

// Colours, the pointer, the font and the clipboard. A title or a link may hold ";?" too.
bool IsOscQuery(std::string_view text) {
  int command = 0;
  std::from_chars(text.data(), text.data() + text.size(), command);
  const bool can_ask = command == 4 || command == 5 || (command >= 10 && command <= 19) ||
                       command == 22 || command == 50 || command == 52;
  return can_ask && text.find(";?") != std::string_view::npos;
}

bool IsStringQuery(const Token& token) {
  const std::string_view text = token.text;
  if (token.code == ']') return IsOscQuery(text);
  if (token.code == 'P') return text.starts_with("$q") || text.starts_with("+q");
  const std::string_view keys = text.substr(0, text.find(';'));
  return token.code == '_' && keys.starts_with('G') && keys.find("a=q") != std::string_view::npos;
}

std::string AnswerString(const Token& query) {
  if (query.code == 'P') return query.text.starts_with('$') ? "\x1bP0$r\x1b\\" : "\x1bP0+r\x1b\\";
  const std::string end = query.ended_by_bell ? "\a" : "\x1b\\";
  if (query.text == "10;?") return "\x1b]10;rgb:ffff/ffff/ffff" + end;
  if (query.text == "11;?") return "\x1b]11;rgb:0000/0000/0000" + end;
  if (query.text == "12;?") return "\x1b]12;rgb:ffff/ffff/ffff" + end;
  return "";
}

std::string AnswerMode(const Token& query, const Modes& modes) {
  const int mode = query.Parameter(0);
  const bool is_private = query.leader == '?';
  const std::optional<bool> on = is_private ? modes.Find(mode) : modes.FindAnsi(mode);
  return Csi(is_private ? "?" : "", mode, !on.has_value() ? ";0$y" : *on ? ";1$y" : ";2$y");
}

std::string AnswerPosition(const Token& query, const TerminalFacts& facts) {
  return Csi(query.leader == '?' ? "?" : "", facts.cursor_row,
             ';' + std::to_string(facts.cursor_col) + 'R');
}

}  // namespace

bool IsQuery(const Token& token) {
  if (token.kind == Token::kCsi) return IsCsiQuery(token);
  if (token.kind == Token::kString) return IsStringQuery(token);
  return token.IsEscape('Z');
}

std::string Answer(const Token& query, const TerminalFacts& facts) {
  if (query.kind == Token::kString) return AnswerString(query);
  const int what = query.Parameter(0);
  // A VT220 with colour.
  if (query.IsCsi('c') && what == 0) return "\x1b[?62;22c";
  if (query.IsCsi('c', '>') && what == 0) return "\x1b[>1;10;0c";
  if (query.IsCsi('q', '>')) return "\x1bP>|ptyd\x1b\\";
  if (query.IsCsi('n') && what == 5) return "\x1b[0n";
  if (query.code == 'n' && what == 6) return AnswerPosition(query, facts);
  if (query.code == 'p') return AnswerMode(query, facts.modes);
  if (query.IsCsi('t') && what == 18) {
    return Csi("8;", facts.rows, ';' + std::to_string(facts.cols) + 't');
  }
  return "";
}

}  // namespace ptyd::terminal
