#include "client/cli/json.h"

#include <array>
#include <nlohmann/json.hpp>

#include "client/command_line/print.h"

namespace ptyd::cli {
namespace {

template <typename T>
Json OrNull(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

int64_t UnixMillis(WallTime time) {
  return std::chrono::duration_cast<std::chrono::milliseconds>(time.time_since_epoch()).count();
}

Json ActivityJson(const Activity& activity) {
  Json json;
  json["foregroundPid"] = activity.foreground_pid;
  json["foregroundProgram"] = activity.foreground_program;
  json["busy"] = activity.busy;
  json["passwordPrompt"] = activity.password_prompt;
  json["waitingForInput"] = activity.waiting_for_input == Activity::Waiting::kYes  ? "yes"
                            : activity.waiting_for_input == Activity::Waiting::kNo ? "no"
                                                                                   : "unknown";
  return json;
}

Json LimitsJson(const Limits& limits) {
  Json json = Json::object();
  if (limits.timeout.count() != 0) json["timeoutMs"] = limits.timeout.count();
  if (limits.memory_bytes != 0) json["memoryBytes"] = limits.memory_bytes;
  if (limits.tasks != 0) json["tasks"] = limits.tasks;
  if (limits.cpu_percent != 0) json["cpuPercent"] = limits.cpu_percent;
  return json;
}

const char* StopperName(Stopper::Kind kind) {
  switch (kind) {
    case Stopper::Kind::kManager:
      return "systemd";
    case Stopper::Kind::kUser:
      return "user";
    case Stopper::Kind::kLease:
      return "lease";
    case Stopper::Kind::kRecording:
      return "recording";
  }
  return "unknown";
}

void AddIdentity(const SessionInfo& session, Json& json) {
  json["id"] = session.id;
  json["unitName"] = session.unit_name;
  json["name"] = session.name;
  json["title"] = session.title;
  json["uid"] = session.uid;
  json["runAsUid"] = session.run_as_uid;
  json["owner"] = session.owner;
  json["profile"] = session.profile;
  const std::vector<std::string>& argv = session.argv;
  json["command"] = argv.empty() ? "" : argv.front();
  json["args"] = std::vector<std::string>(argv.begin() + (argv.empty() ? 0 : 1), argv.end());
  if (session.argv_cut) json["argsCut"] = true;
  json["cwd"] = session.cwd;
}

void AddCondition(const SessionInfo& session, Json& json) {
  json["pid"] = session.pid;
  json["cols"] = session.size.cols;
  json["rows"] = session.size.rows;
  json["cursor"] = session.cursor;
  json["firstCursor"] = session.first_cursor;
  json["limits"] = LimitsJson(session.limits);
  json["frozen"] = session.frozen;
  json["viewers"] = session.viewers;
  json["leased"] = session.leased;
  json["recorded"] = session.recorded;
  if (session.activity) json["activity"] = ActivityJson(*session.activity);
}

void AddAccounting(const SessionInfo& session, Json& json) {
  if (session.started_at) json["startedAtMs"] = UnixMillis(*session.started_at);
  if (session.ended_at) json["endedAtMs"] = UnixMillis(*session.ended_at);
  if (session.usage.cpu) json["cpuUs"] = session.usage.cpu->count();
  if (session.usage.peak_memory_bytes) json["peakMemoryBytes"] = *session.usage.peak_memory_bytes;
  if (!session.stopper) return;
  json["stoppedBy"] = StopperName(session.stopper->kind);
  if (session.stopper->kind == Stopper::Kind::kUser) json["stoppedByUid"] = session.stopper->uid;
}

void AddOutcome(const SessionInfo& session, Json& json) {
  if (!session.outcome) return;
  const Outcome& outcome = *session.outcome;
  json["result"] = ResultName(outcome.result);
  json["execMainCode"] = outcome.exec_main_code;
  json["execMainStatus"] = outcome.exec_main_status;
  json["exitCode"] = OrNull(outcome.exit_code());
  const std::optional<int> signal = outcome.exit_signal();
  json["exitSignal"] = signal ? Json(SignalName(*signal)) : Json();
  json["processesEscaped"] = session.processes_escaped;
}

}  // namespace

Json SessionJson(const SessionInfo& session) {
  Json json;
  AddIdentity(session, json);
  AddCondition(session, json);
  AddAccounting(session, json);
  json["state"] = StateName(session.state);
  AddOutcome(session, json);
  return json;
}

absl::Status PrintJson(const Json& value) {
  // ASCII only, so that no C1 control can reach a terminal.
  return Print(value.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + "\n");
}

absl::Status PrintSessionJson(const SessionInfo& session) {
  return PrintJson(SessionJson(session));
}

absl::Status PrintServerJson(const ServerInfo& server, const Endpoint& endpoint,
                             const std::vector<std::string>& problems) {
  Json json;
  json["version"] = server.version;
  json["mode"] = ModeName(server.mode);
  json["manager"] = server.manager;
  if (!endpoint.host.empty()) json["host"] = endpoint.host;
  if (!endpoint.socket_path.empty()) json["socket"] = endpoint.socket_path;
  json["policy"] = server.policy_path;
  json["uid"] = server.uid;
  json["features"] = server.features;
  json["missing"] = server.missing;
  json["problems"] = problems;
  return PrintJson(json);
}

absl::Status PrintHistoryJson(std::span<const HistoryRecord> records) {
  constexpr std::array kEvents = {"spawn", "denial", "stop", "end"};
  Json list = Json::array();
  for (const HistoryRecord& record : records) {
    Json& json = list.emplace_back();
    json["event"] = kEvents.at(static_cast<size_t>(record.kind));
    json["timeMs"] = UnixMillis(record.time);
    AddIdentity(record.session, json);
    json.erase("title");
    json["pid"] = record.session.pid;
    AddAccounting(record.session, json);
    AddOutcome(record.session, json);
    if (!record.reason.empty()) json["reason"] = record.reason;
  }
  return PrintJson(list);
}

absl::Status PrintWrittenJson(const Written& written) {
  Json json;
  json["startCursor"] = written.start_cursor;
  json["cursor"] = written.cursor;
  return PrintJson(json);
}

absl::Status PrintListJson(std::span<const HostSessions> hosts) {
  Json list = Json::array();
  for (const auto& [endpoint, sessions] : hosts) {
    for (const SessionInfo& session : sessions) {
      Json& json = list.emplace_back(SessionJson(session));
      if (!endpoint.host.empty()) json["host"] = endpoint.host;
    }
  }
  return PrintJson(list);
}

}  // namespace ptyd::cli
