#include "client/json/dialects.h"

#include <array>
#include <chrono>
#include <initializer_list>
#include <nlohmann/json.hpp>

namespace ptyd::json {
namespace {

// opencode calls a session without a title after the end of its id.
constexpr size_t kOpencodeTitleDigits = 4;

// In the order of `keys`. Skips those that `model` lacks, such as a live session's `result`.
void Copy(const Json& model, std::initializer_list<const char*> keys, Json& object) {
  for (const char* key : keys) {
    if (const auto field = model.find(key); field != model.end()) object[key] = *field;
  }
}

bool WaitsForInput(const Activity& activity) {
  return activity.waiting_for_input == Activity::Waiting::kYes;
}

std::string OpencodeTitle(const SessionInfo& session) {
  if (!session.title.empty()) return session.title;
  if (!session.name.empty()) return session.name;
  return "Terminal " + session.id.substr(session.id.size() - kOpencodeTitleDigits);
}

// Under a name of its own, since the daemon has seen none of it.
Json ReportedJson(const ShellCommand& command) {
  Json object = {{"byUid", command.uid},
                 {"command", command.text},
                 {"commandCut", command.text_cut},
                 {"description", command.description},
                 {"startedAtMs", UnixMillis(command.started_at)},
                 {"exitCode", nullptr},
                 {"durationMs", nullptr},
                 {"omittedBefore", command.omitted_before}};
  if (!command.end) return object;
  object["exitCode"] = command.end->exit_code;
  object["durationMs"] =
      std::chrono::floor<std::chrono::milliseconds>(command.end->duration).count();
  return object;
}

}  // namespace

Json HistoryJson(const HistoryRecord& record) {
  constexpr std::array kEvents = {"spawn", "denial", "stop", "end", "command"};
  Json object = {{"event", kEvents.at(static_cast<size_t>(record.kind))},
                 {"timeMs", UnixMillis(record.time)}};
  AddIdentity(record.session, object);
  object.erase("title");
  object["pid"] = record.session.pid;
  AddAccounting(record.session, object);
  AddOutcome(record.session, object);
  if (!record.reason.empty()) object["reason"] = record.reason;
  if (!record.session.description.empty()) object["description"] = record.session.description;
  if (record.command) object["reported"] = ReportedJson(*record.command);
  return object;
}

void AddAgentState(const SessionInfo& session, Json& object) {
  object["state"] = StateName(session.state);
  if (session.outcome) {
    AddAgentOutcome(session, object);
  } else if (session.activity) {
    if (WaitsForInput(*session.activity)) object["waitingForInput"] = true;
    if (session.activity->password_prompt) object["passwordPrompt"] = true;
  }
}

void AddAgentOutcome(const SessionInfo& session, Json& object) {
  if (!session.outcome) return;
  Json model;
  AddOutcome(session, model);
  Copy(model, {"result", "exitCode", "exitSignal"}, object);
  object["timedOut"] = session.outcome->result == Outcome::Result::kTimeout;
  Copy(model, {"execMainCode", "execMainStatus", "sandboxEnded"}, object);
  if (session.processes_escaped) Copy(model, {"processesEscaped"}, object);
}

Json AgentEntryJson(const SessionInfo& session, const std::string& description,
                    const std::vector<std::string>& args) {
  const Json model = SessionJson(session);
  Json object;
  Copy(model, {"id", "unitName", "title"}, object);
  object["description"] = description;
  Copy(model, {"command"}, object);
  object["args"] = args;
  object["workdir"] = model.at("cwd");
  Copy(model, {"pid", "cursor"}, object);
  return object;
}

Json OpencodeJson(const SessionInfo& session) {
  const Json model = SessionJson(session);
  Json object;
  Copy(model, {"id"}, object);
  object["title"] = OpencodeTitle(session);
  Copy(model, {"command", "args", "cwd"}, object);
  object["status"] = session.outcome ? "exited" : "running";
  Copy(model, {"pid"}, object);
  // Never null, unlike the model's: a signal gives 128 + its number.
  if (session.outcome) object["exitCode"] = ExitStatus(*session.outcome);
  return object;
}

Json PageJson(const SessionInfo& session, bool workspace) {
  const Json model = SessionJson(session);
  const Activity activity = session.activity.value_or(Activity{});
  Json object;
  Copy(model, {"id", "name", "title", "owner", "command", "args", "cwd", "cols", "rows"}, object);
  object["workspace"] = workspace;
  Copy(model, {"sandbox", "state", "frozen"}, object);
  object["busy"] = activity.busy;
  object["foreground"] = activity.foreground_program;
  object["waitingForInput"] = WaitsForInput(activity);
  object["passwordPrompt"] = activity.password_prompt;
  Copy(model, {"result", "exitCode", "exitSignal"}, object);
  return object;
}

}  // namespace ptyd::json
