#include "client/tools/results.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/tools/excerpt.h"
#include "client/tools/limits.h"

namespace ptyd::tools {
namespace {

constexpr char kDescriptionAnnotation[] = "agent.description";
// At four bytes each, these fit an annotation.
constexpr size_t kListedDescriptionChars = 240;
// Of one session's arguments in a list.
constexpr size_t kListedArgumentChars = 1000;

template <typename T>
Json OrNull(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

void AddOutcome(const Outcome& outcome, Json& json) {
  const std::optional<int> signal = outcome.exit_signal();
  json["result"] = ResultName(outcome.result);
  json["exitCode"] = OrNull(outcome.exit_code());
  json["exitSignal"] = signal ? Json(SignalName(*signal)) : Json();
  json["timedOut"] = outcome.result == Outcome::Result::kTimeout;
  json["execMainCode"] = outcome.exec_main_code;
  json["execMainStatus"] = outcome.exec_main_status;
}

void AddEscape(Json& json) {
  json["processesEscaped"] = true;
  AddNote("Some of its processes left the session, as under sudo -i or su, and were not stopped.",
          json);
}

void AddState(const SessionInfo& session, Json& json) {
  json["state"] = StateName(session.state);
  if (session.outcome) {
    AddOutcome(*session.outcome, json);
    if (session.processes_escaped) AddEscape(json);
  } else if (session.activity) {
    if (session.activity->waiting_for_input == Activity::Waiting::kYes) {
      json["waitingForInput"] = true;
    }
    if (session.activity->password_prompt) json["passwordPrompt"] = true;
  }
}

Json ListedArguments(const std::vector<std::string>& argv) {
  Json arguments = Json::array();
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

void AddGaps(const Text& text, Json& result) {
  if (text.gaps.empty()) return;
  uint64_t bytes = 0;
  for (const Gap& gap : text.gaps) bytes += gap.to - gap.from;
  result["droppedBytes"] = bytes;
  AddNote(bytes > 0 ? "Older output is no longer kept."
                    : "A restart of the supervisor may have lost some output.",
          result);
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
  Json entry = {
      {"id", session.id},
      {"unitName", session.unit_name},
      {"title", session.title},
      {"description", description == session.annotations.end() ? "" : description->second},
      {"command", session.argv.empty() ? "" : session.argv[0]},
      {"args", ListedArguments(session.argv)},
      {"workdir", session.cwd},
      {"pid", session.pid},
      {"cursor", session.cursor}};
  AddState(session, entry);
  return entry;
}

Json NoticeJson(const ExitNotice& notice) {
  Json json = {{"type", "pty.exit"}, {"id", notice.id}, {"description", notice.description}};
  AddOutcome(notice.outcome, json);
  if (notice.processes_escaped) AddEscape(json);
  json["timeoutSeconds"] = notice.timeout.count() > 0 ? Json(notice.timeout.count()) : Json();
  json["outputLines"] = notice.output_lines;
  json["lastLine"] = notice.last_line;
  return json;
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
  if (screen.approximate) {
    AddNote("Parts of the screen may be stale: the key C-l redraws most programs.", result);
  }
}

void AddNote(const std::string& sentence, Json& result) {
  Json& note = result["note"];
  note = note.is_null() ? sentence : absl::StrCat(note.get<std::string>(), " ", sentence);
}

}  // namespace ptyd::tools
