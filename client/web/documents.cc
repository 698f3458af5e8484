#include "client/web/documents.h"

#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "base/random.h"
#include "client/json/dialects.h"
#include "client/json/sandbox.h"
#include "client/web/browser/workspace.h"
#include "client/web/http/access.h"

namespace ptyd::web {
namespace {

using json::Json;
using json::JsonText;
using json::OpencodeJson;

constexpr size_t kEventIdDigits = 26;

std::string ListText(std::span<const SessionInfo> sessions, Json (*convert)(const SessionInfo&)) {
  Json all = Json::array();
  for (const SessionInfo& session : sessions) all.push_back(convert(session));
  return JsonText(all);
}

Json PageObject(const SessionInfo& session) {
  return json::PageJson(session, IsWorkspaceShell(session));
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
      return {"pty.created", {{"info", OpencodeJson(session)}}};
    case PtyEvent::kUpdated:
      return {"pty.updated", {{"info", OpencodeJson(session)}}};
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
    return JsonText({{"_tag", "PtyNotFoundError"},
                     {"ptyID", session},
                     {"message", absl::StrCat("PTY session not found: ", ToAbsl(session))}});
  }
  Json details = {{"message", failure.message}};
  if (failure.status == kBadRequest) details["kind"] = failure.part;
  if (failure.status == kBadRequest && dialect == Dialect::kPty) {
    return JsonText({{"name", "BadRequest"}, {"data", details}});
  }
  details["_tag"] = FailureTag(dialect, failure.status);
  return JsonText(details);
}

std::string TicketJson(std::string_view ticket) {
  return JsonText({{"ticket", ticket}, {"expires_in", kTicketLifetime.count()}});
}

std::string AddressJson(std::string_view url, const std::optional<std::string>& password) {
  Json address = {{"url", url}};
  if (password) address["password"] = *password;
  return JsonText(address);
}

std::string InfoJson(const SessionInfo& session) { return JsonText(OpencodeJson(session)); }

std::string InfoListJson(std::span<const SessionInfo> sessions) {
  return ListText(sessions, OpencodeJson);
}

std::string ShellListJson(std::span<const Shell> shells) {
  Json all = Json::array();
  for (const Shell& shell : shells) {
    all.push_back({{"path", shell.path}, {"name", shell.name}, {"acceptable", shell.acceptable}});
  }
  return JsonText(all);
}

std::string LocatedJson(std::string_view directory, std::string_view data_json) {
  return absl::StrCat(R"({"location":)", JsonText({{"directory", directory}}), R"(,"data":)",
                      ToAbsl(data_json), "}");
}

std::string CursorJson(uint64_t cursor, const std::optional<std::string>& connection, bool gap) {
  Json meta = {{"cursor", cursor}};
  if (connection) meta["connection"] = *connection;
  if (gap) meta["gap"] = true;
  return JsonText(meta);
}

std::string PtyEventJson(Dialect dialect, PtyEvent event, const SessionInfo& session,
                         std::string_view directory) {
  auto [type, properties] = TypeAndProperties(event, session);
  Json object = {{"id", "evt_" + RandomHex(kEventIdDigits)}, {"type", type}};
  if (dialect == Dialect::kApi && !directory.empty()) object["location"]["directory"] = directory;
  object[dialect == Dialect::kApi ? "data" : "properties"] = std::move(properties);
  return JsonText(object);
}

std::string SessionJson(const SessionInfo& session) { return JsonText(PageObject(session)); }

std::string SessionListJson(std::span<const SessionInfo> sessions) {
  return ListText(sessions, PageObject);
}

std::string NoticeJson(std::string_view type) { return JsonText({{"type", type}}); }

std::string SessionNoticeJson(const SessionInfo& session) {
  return JsonText({{"type", "session"}, {"session", PageObject(session)}});
}

std::string RemovedNoticeJson(std::string_view id) {
  return JsonText({{"type", "removed"}, {"id", id}});
}

std::string ResizeNoticeJson(TerminalSize size) {
  return JsonText({{"type", "resize"}, {"cols", size.cols}, {"rows", size.rows}});
}

std::string RequestsNoticeJson(std::span<const HostRequest> requests) {
  Json all = Json::array();
  for (const HostRequest& each : requests) {
    all.push_back(json::RequestJson(each.sandbox, each.request));
  }
  return JsonText({{"type", "requests"}, {"requests", std::move(all)}});
}

std::string MatchesJson(const Text& matches) {
  Json lines = Json::array();
  for (const Line& line : matches.lines) {
    lines.push_back({{"number", line.number}, {"text", line.text}});
  }
  return JsonText({{"lines", std::move(lines)},
                   {"firstLine", matches.first_line},
                   {"whole", matches.gaps.empty()}});
}

}  // namespace ptyd::web
