#include "client/web/documents.h"

#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "base/random.h"
#include "client/web/browser/workspace.h"
#include "client/web/http/access.h"

namespace ptyd::web {
namespace {

using Json = nlohmann::ordered_json;

constexpr size_t kEventIdDigits = 26;
// opencode calls a session without a title after the end of its id.
constexpr size_t kTitleDigits = 4;

std::string Dump(const Json& value) {
  return value.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

std::string DumpAll(std::span<const SessionInfo> sessions, Json (*convert)(const SessionInfo&)) {
  Json all = Json::array();
  for (const SessionInfo& session : sessions) all.push_back(convert(session));
  return Dump(all);
}

void AddCommand(const SessionInfo& session, Json& object) {
  const bool known = !session.argv.empty();
  object["command"] = known ? session.argv.front() : "";
  object["args"] = std::vector(session.argv.begin() + (known ? 1 : 0), session.argv.end());
  object["cwd"] = session.cwd;
}

std::string InfoTitle(const SessionInfo& session) {
  if (!session.title.empty()) return session.title;
  if (!session.name.empty()) return session.name;
  return "Terminal " + session.id.substr(session.id.size() - kTitleDigits);
}

Json InfoObject(const SessionInfo& session) {
  Json info = {{"id", session.id}, {"title", InfoTitle(session)}};
  AddCommand(session, info);
  info["status"] = session.outcome ? "exited" : "running";
  info["pid"] = session.pid;
  if (session.outcome) info["exitCode"] = ExitStatus(*session.outcome);
  return info;
}

void AddActivity(const Activity& activity, Json& object) {
  object["busy"] = activity.busy;
  object["foreground"] = activity.foreground_program;
  object["waitingForInput"] = activity.waiting_for_input == Activity::Waiting::kYes;
  object["passwordPrompt"] = activity.password_prompt;
}

void AddOutcome(const Outcome& outcome, Json& object) {
  const std::optional<int> code = outcome.exit_code();
  const std::optional<int> signal = outcome.exit_signal();
  object["result"] = ResultName(outcome.result);
  object["exitCode"] = code ? Json(*code) : Json();
  object["exitSignal"] = signal ? Json(SignalName(*signal)) : Json();
}

Json SessionObject(const SessionInfo& session) {
  Json object = {{"id", session.id},
                 {"name", session.name},
                 {"title", session.title},
                 {"owner", session.owner}};
  AddCommand(session, object);
  object["cols"] = session.size.cols;
  object["rows"] = session.size.rows;
  object["workspace"] = IsWorkspaceShell(session);
  object["state"] = StateName(session.state);
  object["frozen"] = session.frozen;
  AddActivity(session.activity.value_or(Activity{}), object);
  if (session.outcome) AddOutcome(*session.outcome, object);
  return object;
}

const char* FailureTag(Dialect dialect, HttpStatus status) {
  switch (status) {
    case kBadRequest:
      return "InvalidRequestError";
    case kUnauthorized:
      return "UnauthorizedError";
    case kForbidden:
      return dialect == Dialect::kApi ? "ForbiddenError" : "PtyForbiddenError";
    case kNotFound:
      return "NotFoundError";
    case kTooManyRequests:
      return "LimitReachedError";
    case kServiceUnavailable:
      return "ServiceUnavailableError";
    default:
      return "UnknownError";
  }
}

std::pair<const char*, Json> TypeAndProperties(PtyEvent event, const SessionInfo& session) {
  switch (event) {
    case PtyEvent::kConnected:
      return {"server.connected", Json::object()};
    case PtyEvent::kHeartbeat:
      return {"server.heartbeat", Json::object()};
    case PtyEvent::kCreated:
      return {"pty.created", {{"info", InfoObject(session)}}};
    case PtyEvent::kUpdated:
      return {"pty.updated", {{"info", InfoObject(session)}}};
    case PtyEvent::kExited:
      return {"pty.exited",
              {{"id", session.id}, {"exitCode", ExitStatus(session.outcome.value_or(Outcome{}))}}};
    case PtyEvent::kDeleted:
      break;
  }
  return {"pty.deleted", {{"id", session.id}}};
}

}  // namespace

std::string FailureJson(Dialect dialect, const Failure& failure, std::string_view session) {
  if (failure.no_such_session) {
    return Dump({{"_tag", "PtyNotFoundError"},
                 {"ptyID", session},
                 {"message", absl::StrCat("PTY session not found: ", ToAbsl(session))}});
  }
  Json details = {{"message", failure.message}};
  if (failure.status == kBadRequest) details["kind"] = failure.part;
  if (failure.status == kBadRequest && dialect == Dialect::kPty) {
    return Dump({{"name", "BadRequest"}, {"data", details}});
  }
  details["_tag"] = FailureTag(dialect, failure.status);
  return Dump(details);
}

std::string TicketJson(std::string_view ticket) {
  return Dump({{"ticket", ticket}, {"expires_in", kTicketLifetime.count()}});
}

std::string AddressJson(std::string_view url, const std::optional<std::string>& password) {
  Json address = {{"url", url}};
  if (password) address["password"] = *password;
  return Dump(address);
}

std::string InfoJson(const SessionInfo& session) { return Dump(InfoObject(session)); }

std::string InfoListJson(std::span<const SessionInfo> sessions) {
  return DumpAll(sessions, InfoObject);
}

std::string ShellListJson(std::span<const Shell> shells) {
  Json all = Json::array();
  for (const Shell& shell : shells) {
    all.push_back({{"path", shell.path}, {"name", shell.name}, {"acceptable", shell.acceptable}});
  }
  return Dump(all);
}

std::string LocatedJson(std::string_view directory, std::string_view data_json) {
  return absl::StrCat(R"({"location":)", Dump({{"directory", directory}}), R"(,"data":)",
                      ToAbsl(data_json), "}");
}

std::string CursorJson(uint64_t cursor, const std::optional<std::string>& connection, bool gap) {
  Json meta = {{"cursor", cursor}};
  if (connection) meta["connection"] = *connection;
  if (gap) meta["gap"] = true;
  return Dump(meta);
}

std::string PtyEventJson(Dialect dialect, PtyEvent event, const SessionInfo& session,
                         std::string_view directory) {
  auto [type, properties] = TypeAndProperties(event, session);
  Json object = {{"id", "evt_" + RandomHex(kEventIdDigits)}, {"type", type}};
  if (dialect == Dialect::kApi && !directory.empty()) object["location"]["directory"] = directory;
  object[dialect == Dialect::kApi ? "data" : "properties"] = std::move(properties);
  return Dump(object);
}

std::string SessionJson(const SessionInfo& session) { return Dump(SessionObject(session)); }

std::string SessionListJson(std::span<const SessionInfo> sessions) {
  return DumpAll(sessions, SessionObject);
}

std::string NoticeJson(std::string_view type) { return Dump({{"type", type}}); }

std::string SessionNoticeJson(const SessionInfo& session) {
  return Dump({{"type", "session"}, {"session", SessionObject(session)}});
}

std::string RemovedNoticeJson(std::string_view id) {
  return Dump({{"type", "removed"}, {"id", id}});
}

std::string ResizeNoticeJson(TerminalSize size) {
  return Dump({{"type", "resize"}, {"cols", size.cols}, {"rows", size.rows}});
}

}  // namespace ptyd::web
