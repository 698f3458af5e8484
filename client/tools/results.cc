#include "client/tools/results.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/json/dialects.h"
#include "client/tools/excerpt.h"
#include "client/tools/limits.h"

namespace ptyd::tools {
namespace {

constexpr char kDescriptionAnnotation[] = "agent.description";
// At four bytes each, these fit an annotation.
constexpr size_t kListedDescriptionChars = 240;
// Of one session's arguments in a list.
constexpr size_t kListedArgumentChars = 1000;

void NoteEscape(bool processes_escaped, Json& result) {
  if (!processes_escaped) return;
  AddNote("Some of its processes left the session, as under sudo -i or su, and were not stopped.",
          result);
}

void AddState(const SessionInfo& session, Json& result) {
  json::AddAgentState(session, result);
  NoteEscape(session.outcome && session.processes_escaped, result);
  const bool stopped_with_sandbox =
      session.stopper && session.stopper->kind == Stopper::Kind::kSandbox;
  if (stopped_with_sandbox || (session.outcome && session.outcome->sandbox_ended)) {
    AddNote("Its sandbox ended, and took every session in it and /tmp along.", result);
  }
}

std::vector<std::string> ListedArguments(const std::vector<std::string>& argv) {
  std::vector<std::string> arguments;
  size_t room = kListedArgumentChars;
  for (size_t i = 1; i < argv.size(); ++i) {
    arguments.push_back(Clip(argv[i], room));
    const size_t cost = CountCharacters(argv[i]);
    if (cost > room) break;
    room -= cost;
  }
  return arguments;
}

Json LinesJson(const std::vector<Line>& lines) {
  Json array = Json::array();
  for (const Line& line : lines) array.push_back({{"number", line.number}, {"text", line.text}});
  return array;
}

// The offset from which a read gives the first line that `excerpt` lacks.
uint64_t OffsetOfOmission(const Excerpt& excerpt) {
  if (excerpt.omitted > 0) return excerpt.first_omitted - 1;
  const auto skips = [](const Line& a, const Line& b) { return a.number + 1 != b.number; };
  const auto before = std::ranges::adjacent_find(excerpt.lines, skips);
  return before == excerpt.lines.end() ? 0 : before->number;
}

}  // namespace

void AnnotateDescription(const std::string& description, Annotations& annotations) {
  if (description.empty()) return;
  annotations[kDescriptionAnnotation] = Clip(description, kListedDescriptionChars);
}

Json ResultFor(const char* type, const SessionInfo& session) {
  Json result = {{"type", type}, {"id", session.id}};
  AddState(session, result);
  return result;
}

Json ListEntry(const SessionInfo& session) {
  const auto description = session.annotations.find(kDescriptionAnnotation);
  Json entry = json::AgentEntryJson(
      session, description == session.annotations.end() ? "" : description->second,
      ListedArguments(session.argv));
  AddState(session, entry);
  return entry;
}

Json NoticeJson(const ExitNotice& notice) {
  Json result = {{"type", "pty.exit"}, {"id", notice.id}, {"description", notice.description}};
  json::AddAgentOutcome({.outcome = notice.outcome, .processes_escaped = notice.processes_escaped},
                        result);
  NoteEscape(notice.processes_escaped, result);
  result["timeoutSeconds"] = notice.timeout.count() > 0 ? Json(notice.timeout.count()) : Json();
  result["outputLines"] = notice.output_lines;
  result["lastLine"] = notice.last_line;
  return result;
}

void AddText(Text text, size_t budget, Json& result) {
  const Excerpt excerpt = MakeExcerpt(std::move(text.lines), budget);
  result["lines"] = LinesJson(excerpt.lines);
  result["totalLines"] = text.total_lines;
  result["cursor"] = text.cursor;
  if (const uint64_t omitted = excerpt.omitted + text.omitted_lines; omitted > 0) {
    result["omittedLines"] = omitted;
    AddNote(absl::StrCat(omitted, " lines are left out of the middle: pty_read with offset ",
                         OffsetOfOmission(excerpt), ", or with a pattern, shows them."),
            result);
  }
  if (excerpt.clipped) AddNote("Long lines are cut, and end in \"…\".", result);
  AddGaps(text, result);
}

void AddGaps(const Text& text, Json& result) {
  if (text.gaps.empty()) return;
  uint64_t bytes = 0;
  for (const Gap& gap : text.gaps) bytes += gap.to - gap.from;
  result["droppedBytes"] = bytes;
  AddNote(bytes > 0 ? "Older output is no longer kept."
                    : "A restart of the supervisor may have lost some output.",
          result);
}

void AddScreen(const Screen& screen, Json& result) {
  std::vector<Line> rows;
  for (size_t row = 0; row < screen.lines.size(); ++row) {
    if (!screen.lines[row].empty()) rows.push_back({.number = row + 1, .text = screen.lines[row]});
  }
  const Excerpt excerpt = MakeExcerpt(std::move(rows), kReadBudgetBytes);
  result["screen"] = {{"cols", screen.size.cols},
                      {"rows", screen.size.rows},
                      {"cursorRow", screen.cursor_row + 1},
                      {"cursorCol", screen.cursor_col + 1},
                      {"lines", LinesJson(excerpt.lines)}};
  if (excerpt.omitted > 0) {
    AddNote(absl::StrCat(excerpt.omitted, " rows are left out: use fewer cols and rows."), result);
  }
  NoteIfApproximate(screen, result);
}

void NoteIfApproximate(const Screen& screen, Json& result) {
  if (!screen.approximate) return;
  AddNote("Parts of the screen may be stale: the key C-l redraws most programs.", result);
}

void AddRemarks(const Json& remarks, Json& result) {
  if (remarks.contains("sandbox")) result["sandbox"] = remarks["sandbox"];
  if (remarks.contains("note")) AddNote(remarks["note"].get<std::string>(), result);
}

void AddNote(const std::string& sentence, Json& result) {
  Json& note = result["note"];
  note = note.is_null() ? sentence : absl::StrCat(note.get<std::string>(), " ", sentence);
}

}  // namespace ptyd::tools
