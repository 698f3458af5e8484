#include "client/tools/compact.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "client/tools/excerpt.h"
#include "client/tools/permissions.h"

namespace ptyd::tools {
namespace {

// Of what a status line or a list quotes.
constexpr size_t kQuotedChars = 100;

std::string StringIn(const Json& object, const char* name) {
  const Json& value = Member(object, name);
  return value.is_string() ? value.get<std::string>() : "";
}

// On one line, whatever it holds.
std::string Quoted(const std::string& text) { return JsonText(Json(Clip(text, kQuotedChars))); }

std::string OutcomePhrase(const Json& state) {
  const std::string result = StringIn(state, "result");
  if (result == "success" || result == "exit-code") {
    return "exit " + JsonText(Member(state, "exitCode"));
  }
  if (result == "signal") return "killed by " + StringIn(state, "exitSignal");
  if (result == "timeout") return "stopped at its deadline";
  if (result == "oom-kill") return "killed at its memory limit";
  if (result == "stopped") return "stopped";
  return "lost: how it ended is unknown";
}

std::string ReasonPhrase(const Json& result) {
  const std::string reason = StringIn(result, "reason");
  const std::string match = StringIn(result, "match");
  if (reason == "pattern") {
    const bool in_sight = StringIn(result, "text").find(match) != std::string::npos;
    return in_sight ? "matched" : "matched " + Quoted(match);
  }
  if (Member(result, "showsScreen") != true) {
    if (reason == "screen") return "the screen matched";
    if (reason == "screen-gone") return "gone from the screen";
  }
  // The state, the screen or a note tells the others.
  return reason == "idle" ? reason : "";
}

std::string StatusLine(const Json& result) {
  const std::string type = StringIn(result, "type");
  const std::string shows = StringIn(result, "shows");
  std::vector<std::string> parts;
  // A program that shows a screen nearly always waits for a key.
  const std::string state = StatePhrase(result);
  if (state != "waiting for input" || Member(result, "showsScreen") != true) parts.push_back(state);
  if (type == "pty.write" && !result.contains("state")) parts = {"sent"};
  if (Member(result, "removed") == true) parts.emplace_back("removed");
  parts.push_back(ReasonPhrase(result));
  parts.push_back(shows);
  parts.push_back(StringIn(result, "note"));
  if (result.contains("sandbox")) parts.push_back("Sandbox: " + StringIn(result, "sandbox"));
  std::erase(parts, "");
  return absl::StrCat("[", type == "pty.spawn" ? StringIn(result, "id") + " " : "",
                      absl::StrReplaceAll(absl::StrJoin(parts, "; "), {{"\n", " "}}), "]");
}

std::string NoticeLine(const Json& notice) {
  std::vector<std::string> parts = {absl::StrCat(StringIn(notice, "id"), " ",
                                                 Quoted(StringIn(notice, "description")),
                                                 " ended: ", StatePhrase(notice))};
  if (const std::string last = StringIn(notice, "lastLine"); !last.empty()) {
    parts.push_back("last line " + Quoted(last));
  }
  if (notice.contains("note")) parts.push_back(StringIn(notice, "note"));
  return absl::StrCat("[", absl::StrJoin(parts, "; "), "]");
}

std::string ListLine(const Json& entry) {
  std::vector<std::string> argv = Member(entry, "args").get<std::vector<std::string>>();
  argv.insert(argv.begin(), StringIn(entry, "command"));
  const std::string name = StringIn(entry, "name");
  const std::string description = StringIn(entry, "description");
  return absl::StrCat(name.empty() ? StringIn(entry, "id") : name, " [", StatePhrase(entry), "] ",
                      Clip(QuoteCommand(argv), kQuotedChars),
                      description.empty() ? "" : " # " + Quoted(description));
}

}  // namespace

std::string StatePhrase(const Json& state) {
  if (state.contains("status")) return StringIn(state, "status");
  if (state.contains("result")) return OutcomePhrase(state);
  if (Member(state, "passwordPrompt") == true) return "wants a password";
  if (Member(state, "waitingForInput") == true) return "waiting for input";
  return StringIn(state, "state");
}

std::string CompactText(const Json& result) {
  if (Member(result, "type") == "pty.exit") return NoticeLine(result);
  std::vector<std::string> lines;
  if (result.is_array()) {
    lines.push_back(
        absl::StrCat("[", result.size(), result.size() == 1 ? " session]" : " sessions]"));
    for (const Json& entry : result) lines.push_back(ListLine(entry));
    return absl::StrJoin(lines, "\n");
  }
  lines.push_back(StatusLine(result));
  // In the status line too, where no output can forge them.
  for (const Json& notice : Member(result, "notices")) lines[0] += " " + NoticeLine(notice);
  if (const std::string text = StringIn(result, "text"); !text.empty()) lines.push_back(text);
  return absl::StrJoin(lines, "\n");
}

}  // namespace ptyd::tools
