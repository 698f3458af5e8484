#include "client/command_line/print.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/io.h"
#include "base/utf8.h"
#include "client/command_line/tty.h"
#include "terminal/unicode.h"

namespace ptyd::cli {
namespace {

constexpr size_t kColumnGap = 2;
// However narrow the terminal, this much of the last column shows.
constexpr size_t kMinLastColumn = 16;

// Controls, and the marks that reorder the text around them.
bool ActsOnTerminal(char32_t c) {
  return c < ' ' || c == 0x7f || terminal::IsC1Control(c) || (c >= 0x2028 && c <= 0x202e) ||
         (c >= 0x2066 && c <= 0x2069);
}

std::string ShellWord(const std::string& word) {
  const bool bare = std::ranges::all_of(word, [](char c) {
    return absl::ascii_isalnum(c) || std::string_view("_-+=.,:/@%").find(c) != std::string::npos;
  });
  if (bare && !word.empty()) return word;
  if (Printable(word) == word) return "'" + absl::StrReplaceAll(word, {{"'", "'\\''"}}) + "'";
  return "$'" + Printable(absl::StrReplaceAll(word, {{"\\", "\\\\"}, {"'", "\\'"}})) + "'";
}

// The start of printable `text` that fits in `limit` columns, and its width.
std::pair<std::string_view, size_t> FitColumns(std::string_view text, size_t limit = SIZE_MAX) {
  size_t bytes = 0;
  size_t columns = 0;
  while (bytes < text.size()) {
    const Utf8Character next = DecodeUtf8(text.substr(bytes));
    const auto width =
        static_cast<size_t>(next.size == 1 ? 1 : terminal::CharacterWidth(next.code_point));
    if (columns + width > limit) break;
    bytes += next.size;
    columns += width;
  }
  return {text.substr(0, bytes), columns};
}

std::string CutToColumns(const std::string& text, size_t limit) {
  if (FitColumns(text, limit).first.size() == text.size()) return text;
  return std::string(FitColumns(text, limit - 1).first) + "…";
}

bool ColorWanted() {
  const char* no_color = std::getenv("NO_COLOR");
  const char* term = std::getenv("TERM");
  return isatty(STDOUT_FILENO) != 0 && (no_color == nullptr || *no_color == '\0') &&
         (term == nullptr || std::string_view(term) != "dumb");
}

std::string Painted(const std::string& text, Color color) {
  constexpr const char* kSgr[] = {"", "1", "2", "31", "32", "33"};
  if (color == Color::kNone) return text;
  return absl::StrCat("\x1b[", kSgr[static_cast<size_t>(color)], "m", text, "\x1b[0m");
}

std::vector<size_t> ColumnWidths(const std::vector<std::vector<Table::Cell>>& rows) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i + 1 < row.size(); ++i) {
      widths[i] = std::max(widths[i], FitColumns(row[i].text).second + kColumnGap);
    }
  }
  return widths;
}

// The last cell gets `least_room` even past the edge. If that is 0, no cell passes the edge.
std::string RenderRow(const std::vector<Table::Cell>& row, const std::vector<size_t>& widths,
                      size_t room, size_t least_room, bool colored) {
  std::string line;
  for (size_t i = 0; i < row.size() && std::max(room, least_room) > 0; ++i) {
    const bool last = i + 1 == row.size();
    const auto text = last || least_room == 0
                          ? CutToColumns(row[i].text, std::max(room, least_room))
                          : row[i].text;
    line += Painted(text, colored ? row[i].color : Color::kNone);
    if (!last) line.append(widths[i] - FitColumns(text).second, ' ');
    room -= std::min(room, widths[i]);
  }
  absl::StripTrailingAsciiWhitespace(&line);
  return line + "\n";
}

std::string_view WhyItEnded(const Outcome& outcome, const std::optional<Stopper>& stopper) {
  if (outcome.sandbox_ended) return "was killed, because its sandbox ended";
  switch (outcome.result) {
    case Outcome::Result::kTimeout:
      return "reached its deadline (timeout)";
    case Outcome::Result::kStopped:
      return stopper && stopper->kind == Stopper::Kind::kSandbox
                 ? "was stopped, because its sandbox ended"
                 : "was stopped";
    case Outcome::Result::kOomKill:
      return "ran out of memory (oom-kill)";
    case Outcome::Result::kLost:
      return "was lost: how it ended is not known";
    default:
      return "";
  }
}

}  // namespace

std::string Printable(std::string_view text) {
  if (std::ranges::all_of(text, absl::ascii_isprint)) return std::string(text);
  std::string printable;
  while (!text.empty()) {
    const Utf8Character character = DecodeUtf8(text);
    const std::string_view bytes = text.substr(0, character.size);
    if (character.valid() && !ActsOnTerminal(character.code_point)) {
      printable += bytes;
    } else {
      printable += absl::CHexEscape(ToAbsl(bytes));
    }
    text.remove_prefix(bytes.size());
  }
  return printable;
}

std::string PrintableCommand(std::span<const std::string> argv) {
  return absl::StrJoin(argv, " ",
                       [](std::string* out, const std::string& word) { *out += ShellWord(word); });
}

absl::Status Print(std::string_view text) {
  return Annotate(WriteAll(STDOUT_FILENO, text), "standard output");
}

void Warn(std::string_view message) { WriteAll(STDERR_FILENO, WarningText(message)).IgnoreError(); }

void WarnOfGap(const Gap& gap) { WriteAll(STDERR_FILENO, GapWarningText(gap)).IgnoreError(); }

std::string WarningText(std::string_view message) {
  const char* line_end = NeedsCarriageReturn(STDERR_FILENO) ? "\r\n" : "\n";
  std::string text = "ptyctl: ";
  for (const absl::string_view line : absl::StrSplit(ToAbsl(message), '\n')) {
    text += Printable(ToStd(line)) + line_end;
  }
  return text;
}

std::string GapWarningText(const Gap& gap) {
  std::string text;
  if (gap.to > gap.from) {
    text += WarningText(absl::StrCat("gap: ", gap.to - gap.from,
                                     " bytes of output are no longer kept (cursors ", gap.from,
                                     " to ", gap.to, ")"));
  }
  if (gap.unknown_size) {
    text += WarningText(
        absl::StrCat("gap: the daemon was killed, and output may be missing at cursor ", gap.to));
  }
  return text;
}

void WarnOfEscapedProcesses(const SessionInfo& session) {
  if (!session.processes_escaped) return;
  Warn(absl::StrCat("some processes of ", session.id, " left its unit, as under sudo -i or su, ",
                    "and were still running when it ended"));
}

int ReportEnd(const SessionInfo& session) {
  const Outcome outcome = session.outcome.value_or(Outcome{});
  const std::string_view why = WhyItEnded(outcome, session.stopper);
  if (!why.empty()) Warn(absl::StrCat("the command ", ToAbsl(why)));
  WarnOfEscapedProcesses(session);
  return ExitStatus(outcome);
}

Color ColorOf(const SessionInfo& session) {
  if (session.outcome) {
    const Outcome::Result result = session.outcome->result;
    const bool as_wanted =
        result == Outcome::Result::kSuccess || result == Outcome::Result::kStopped;
    return as_wanted ? Color::kDim : Color::kRed;
  }
  return session.state == SessionState::kRunning && !session.frozen ? Color::kGreen
                                                                    : Color::kYellow;
}

void Table::AddHeader(const std::vector<std::string>& titles) {
  std::vector<Cell>& header = rows_.emplace_back();
  for (const std::string& title : titles) header.push_back({title, Color::kBold});
}

void Table::AddRow(std::vector<Cell> cells) {
  for (Cell& cell : cells) cell.text = Printable(cell.text);
  rows_.push_back(std::move(cells));
}

size_t Table::ColumnOf(std::string_view title) const {
  return static_cast<size_t>(std::ranges::find(rows_[0], title, &Cell::text) - rows_[0].begin());
}

void Table::DropColumn(std::string_view title) {
  const auto column = static_cast<ptrdiff_t>(ColumnOf(title));
  for (std::vector<Cell>& row : rows_) row.erase(row.begin() + column);
}

void Table::DropColumnOfDashes(std::string_view title) {
  const auto is_dash = [column = ColumnOf(title)](const auto& row) {
    return row[column].text == "-";
  };
  if (std::all_of(rows_.begin() + 1, rows_.end(), is_dash)) DropColumn(title);
}

std::string Table::Render() const {
  const std::vector<size_t> widths = ColumnWidths(rows_);
  const std::optional<TerminalSize> screen = cut_ ? SizeOfTerminal(STDOUT_FILENO) : std::nullopt;
  const bool colored = ColorWanted();
  std::string text;
  for (const auto& row : rows_)
    text += RenderRow(row, widths, screen ? screen->cols : SIZE_MAX, clipped_ ? 0 : kMinLastColumn,
                      colored);
  return text;
}

}  // namespace ptyd::cli
