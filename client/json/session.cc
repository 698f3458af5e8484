#include "client/json/session.h"

#include <nlohmann/json.hpp>

namespace ptyd::json {
namespace {

template <typename T>
Json OrNull(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json ActivityJson(const Activity& activity) {
  Json object;
  object["foregroundPid"] = activity.foreground_pid;
  object["foregroundProgram"] = activity.foreground_program;
  object["busy"] = activity.busy;
  object["passwordPrompt"] = activity.password_prompt;
  object["waitingForInput"] = activity.waiting_for_input == Activity::Waiting::kYes  ? "yes"
                              : activity.waiting_for_input == Activity::Waiting::kNo ? "no"
                                                                                     : "unknown";
  return object;
}

Json ViewerJson(const ViewerInfo& viewer) {
  return {{"uid", viewer.uid},
          {"terminal", viewer.place.terminal},
          {"host", viewer.place.host},
          {"readOnly", viewer.read_only},
          {"sinceMs", UnixMillis(viewer.since)}};
}

Json LimitsJson(const Limits& limits) {
  Json object = Json::object();
  if (limits.timeout.count() != 0) object["timeoutMs"] = limits.timeout.count();
  if (limits.memory_bytes != 0) object["memoryBytes"] = limits.memory_bytes;
  if (limits.tasks != 0) object["tasks"] = limits.tasks;
  if (limits.cpu_percent != 0) object["cpuPercent"] = limits.cpu_percent;
  return object;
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
    case Stopper::Kind::kSandbox:
      return "sandbox";
  }
  return "unknown";
}

}  // namespace

Json SessionJson(const SessionInfo& session) {
  // An object that grows copies all of its fields, which would be most of the cost of a long list.
  constexpr size_t kRoomForFields = 48;
  Json object = Json::object();
  object.get_ref<Json::object_t&>().reserve(kRoomForFields);
  AddIdentity(session, object);
  AddCondition(session, object);
  AddAccounting(session, object);
  object["state"] = StateName(session.state);
  AddOutcome(session, object);
  return object;
}

void AddIdentity(const SessionInfo& session, Json& object) {
  object["id"] = session.id;
  object["unitName"] = session.unit_name;
  object["name"] = session.name;
  object["title"] = session.title;
  object["uid"] = session.uid;
  object["runAsUid"] = session.run_as_uid;
  object["owner"] = session.owner;
  object["profile"] = session.profile;
  if (!session.sandbox.empty()) object["sandbox"] = session.sandbox;
  if (!session.sandbox_id.empty()) object["sandboxId"] = session.sandbox_id;
  const std::vector<std::string>& argv = session.argv;
  object["command"] = argv.empty() ? "" : argv.front();
  object["args"] = std::vector<std::string>(argv.begin() + (argv.empty() ? 0 : 1), argv.end());
  if (session.argv_cut) object["argsCut"] = true;
  object["cwd"] = session.cwd;
}

void AddCondition(const SessionInfo& session, Json& object) {
  object["pid"] = session.pid;
  object["cols"] = session.size.cols;
  object["rows"] = session.size.rows;
  object["cursor"] = session.cursor;
  object["firstCursor"] = session.first_cursor;
  object["limits"] = LimitsJson(session.limits);
  object["frozen"] = session.frozen;
  object["viewers"] = session.viewers;
  for (const ViewerInfo& viewer : session.attached)
    object["attached"].push_back(ViewerJson(viewer));
  object["leased"] = session.leased;
  object["recorded"] = session.recorded;
  if (!session.recording_error.empty()) object["recordingError"] = session.recording_error;
  if (session.pipes) object["pipes"] = true;
  if (session.pipes) object["inputEnded"] = session.input_ended;
  if (session.activity) object["activity"] = ActivityJson(*session.activity);
}

void AddAccounting(const SessionInfo& session, Json& object) {
  if (session.started_at) object["startedAtMs"] = UnixMillis(*session.started_at);
  if (session.ended_at) object["endedAtMs"] = UnixMillis(*session.ended_at);
  if (session.usage.cpu) object["cpuUs"] = session.usage.cpu->count();
  if (session.usage.peak_memory_bytes) object["peakMemoryBytes"] = *session.usage.peak_memory_bytes;
  if (session.usage.memory_bytes) object["memoryBytes"] = *session.usage.memory_bytes;
  if (!session.stopper) return;
  object["stoppedBy"] = StopperName(session.stopper->kind);
  if (session.stopper->kind == Stopper::Kind::kUser) object["stoppedByUid"] = session.stopper->uid;
}

void AddOutcome(const SessionInfo& session, Json& object) {
  if (!session.outcome) return;
  const Outcome& outcome = *session.outcome;
  object["result"] = ResultName(outcome.result);
  object["execMainCode"] = outcome.exec_main_code;
  object["execMainStatus"] = outcome.exec_main_status;
  object["exitCode"] = OrNull(outcome.exit_code());
  const std::optional<int> signal = outcome.exit_signal();
  object["exitSignal"] = signal ? Json(SignalName(*signal)) : Json();
  object["processesEscaped"] = session.processes_escaped;
  if (outcome.sandbox_ended) object["sandboxEnded"] = true;
}

int64_t UnixMillis(WallTime time) {
  return std::chrono::duration_cast<std::chrono::milliseconds>(time.time_since_epoch()).count();
}

std::string JsonText(const Json& value) {
  return value.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

}  // namespace ptyd::json
