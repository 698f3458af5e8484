#include "client/web/browser/page_routes.h"

#include <variant>

#include "absl/strings/numbers.h"
#include "client/web/bodies.h"
#include "client/web/browser/page_files.h"
#include "client/web/browser/page_relay.h"
#include "client/web/event_feed.h"

namespace ptyd::web {
namespace {

// xterm.js writes style elements of its own.
constexpr char kContentPolicy[] =
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'";

absl::StatusOr<WatchOptions> PageWatchOptions(const Call& call) {
  WatchOptions options{.viewer = true, .manual_ack = true};
  if (!absl::SimpleAtoi(call.Parameter("cursor").value_or("0"), &options.since.emplace())) {
    return BadRequest(kInQuery, "Expected a count of bytes as the cursor");
  }
  if (!absl::SimpleAtob(call.Parameter("readonly").value_or("false"), &options.read_only)) {
    return BadRequest(kInQuery, "Expected readonly to be true or false");
  }
  return options;
}

std::vector<std::string> PageNotices(const Event& event) {
  if (const auto* changed = std::get_if<event::Changed>(&event)) {
    return {SessionNoticeJson(changed->session)};
  }
  if (const auto* removed = std::get_if<event::Removed>(&event)) {
    return {RemovedNoticeJson(removed->id)};
  }
  if (std::holds_alternative<event::Synced>(event)) return {NoticeJson("synced")};
  if (std::holds_alternative<event::Disconnected>(event)) return {NoticeJson("disconnected")};
  return {};
}

}  // namespace

absl::Status GetPageHtml(Call& call, Client& /*client*/) {
  call.response_headers["content-security-policy"] = kContentPolicy;
  return call.Answer(kOk, "text/html; charset=utf-8", std::string(kPageHtml));
}

absl::Status GetPageScript(Call& call, Client& /*client*/) {
  return call.Answer(kOk, "text/javascript; charset=utf-8", std::string(kPageScript));
}

absl::Status GetPageStyle(Call& call, Client& /*client*/) {
  return call.Answer(kOk, "text/css; charset=utf-8", std::string(kPageStyle));
}

absl::Status ListSessions(Call& call, Client& client) {
  PTYD_ASSIGN_OR_RETURN(const std::vector<SessionInfo> sessions, client.List());
  return call.AnswerJson(SessionListJson(sessions));
}

absl::Status OpenShell(Call& call, Client& client) {
  PTYD_ASSIGN_OR_RETURN(const std::string_view json, call.JsonBody());
  PTYD_ASSIGN_OR_RETURN(const ShellBody body, ParseShellBody(json));
  PTYD_ASSIGN_OR_RETURN(const SessionInfo shell, call.gateway.workspace.Open(client, body.name));
  return call.AnswerJson(SessionJson(shell));
}

absl::Status StopSession(Call& call, Client& client) {
  PTYD_RETURN_IF_ERROR(call.Session(client).status());
  PTYD_ASSIGN_OR_RETURN(const SessionInfo session, client.Stop(call.id));
  return call.AnswerJson(SessionJson(session));
}

absl::Status RemoveSession(Call& call, Client& client) {
  PTYD_RETURN_IF_ERROR(call.Session(client).status());
  PTYD_RETURN_IF_ERROR(client.Remove(call.id, {.background = true}));
  return call.AnswerNothing();
}

absl::Status IssueSessionTicket(Call& call, Client& client) {
  PTYD_RETURN_IF_ERROR(call.CheckTicketHeader());
  PTYD_RETURN_IF_ERROR(call.Session(client).status());
  return call.AnswerJson(TicketJson(call.gateway.tickets.Issue(call.id, MonotonicNow())));
}

absl::Status ConnectToSession(Call& call, Client& client) {
  PTYD_RETURN_IF_ERROR(call.Session(client).status());
  PTYD_ASSIGN_OR_RETURN(const WatchOptions options, PageWatchOptions(call));
  PTYD_RETURN_IF_ERROR(call.CheckUpgrade());
  PTYD_ASSIGN_OR_RETURN(Stream stream, client.Watch(call.id, options));
  RelayToPage(*call.exchange.Upgrade(), client, stream);
  return absl::OkStatus();
}

absl::Status StreamSessionEvents(Call& call, Client& client) {
  return FeedEvents(call, client, {.activity = true}, NoticeJson("heartbeat"), PageNotices);
}

}  // namespace ptyd::web
