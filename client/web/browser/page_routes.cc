#include "client/web/browser/page_routes.h"

#include <chrono>
#include <utility>
#include <variant>

#include "absl/strings/numbers.h"
#include "client/web/bodies.h"
#include "client/web/browser/page_files.h"
#include "client/web/browser/page_relay.h"
#include "client/web/relay.h"
#include "ptyd/text.h"

namespace ptyd::web {
namespace {

// xterm.js writes style elements of its own.
constexpr char kContentPolicy[] =
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'";

constexpr uint64_t kMaxMatches = 100;
constexpr size_t kMaxMatchBytes = size_t{8} << 20;
constexpr std::chrono::seconds kSearchTimeout{10};
// The list of sessions stands still while a sandbox is asked for its requests.
constexpr std::chrono::seconds kSandboxPatience{2};

absl::StatusOr<bool> FlagParameter(const RequestContext& context, const std::string& name) {
  bool value = false;
  if (absl::SimpleAtob(context.Parameter(name).value_or("false"), &value)) return value;
  return BadRequest(kInQuery, "Expected " + name + " to be true or false");
}

absl::StatusOr<WatchOptions> PageWatchOptions(const RequestContext& context) {
  WatchOptions options{.viewer = true, .manual_ack = true};
  PTYD_ASSIGN_OR_RETURN(options.read_only, FlagParameter(context, "readonly"));
  PTYD_ASSIGN_OR_RETURN(const bool redraw, FlagParameter(context, "redraw"));
  const std::optional<std::string> cursor = context.Parameter("cursor");
  if (redraw && cursor) return BadRequest(kInQuery, "Expected either a cursor or redraw");
  if (!redraw && !absl::SimpleAtoi(cursor.value_or("0"), &options.since.emplace())) {
    return BadRequest(kInQuery, "Expected a count of bytes as the cursor");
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

// A sandbox that does not answer now could not take a person's answer either, so it is left out.
std::vector<HostRequest> WaitingRequests(Client client) {
  std::vector<HostRequest> requests;
  for (const SandboxInfo& sandbox :
       SandboxesOfConcern(client).value_or(std::vector<SandboxInfo>())) {
    if (sandbox.state != SessionState::kRunning) continue;
    const Reach reach = client.DescribeReach(sandbox.id).value_or(Reach{});
    for (const Reach::Request& request : reach.requests) requests.push_back({sandbox, request});
  }
  return requests;
}

}  // namespace

absl::Status GetPageHtml(RequestContext& context, Client& /*client*/) {
  context.response_headers["content-security-policy"] = kContentPolicy;
  return context.Answer(kOk, "text/html; charset=utf-8", std::string(kPageHtml));
}

absl::Status GetPageScript(RequestContext& context, Client& /*client*/) {
  return context.Answer(kOk, "text/javascript; charset=utf-8", std::string(kPageScript));
}

absl::Status GetPageStyle(RequestContext& context, Client& /*client*/) {
  return context.Answer(kOk, "text/css; charset=utf-8", std::string(kPageStyle));
}

absl::Status ListSessions(RequestContext& context, Client& client) {
  PTYD_ASSIGN_OR_RETURN(const std::vector<SessionInfo> sessions, client.List());
  return context.AnswerJson(SessionListJson(sessions));
}

absl::Status OpenShell(RequestContext& context, Client& client) {
  PTYD_ASSIGN_OR_RETURN(const std::string_view json, context.JsonBody());
  PTYD_ASSIGN_OR_RETURN(const ShellBody body, ParseShellBody(json));
  PTYD_ASSIGN_OR_RETURN(const SessionInfo shell, context.gateway.workspace.Open(client, body.name));
  return context.AnswerJson(SessionJson(shell));
}

absl::Status StopSession(RequestContext& context, Client& client) {
  PTYD_RETURN_IF_ERROR(context.Session(client).status());
  PTYD_ASSIGN_OR_RETURN(const SessionInfo session, client.Stop(context.id));
  return context.AnswerJson(SessionJson(session));
}

absl::Status RemoveSession(RequestContext& context, Client& client) {
  PTYD_RETURN_IF_ERROR(context.Session(client).status());
  PTYD_RETURN_IF_ERROR(client.Remove(context.id, {.background = true}));
  return context.AnswerNothing();
}

absl::Status SearchSession(RequestContext& context, Client& client) {
  PTYD_RETURN_IF_ERROR(context.Session(client).status());
  const ReadOptions search = {.pattern = context.Parameter("pattern").value_or(""),
                              .ignore_case = true,
                              .tail = kMaxMatches,
                              .search_timeout = kSearchTimeout,
                              .max_bytes = kMaxMatchBytes};
  PTYD_ASSIGN_OR_RETURN(const Text matches, ReadText(client, context.id, search));
  return context.AnswerJson(MatchesJson(matches));
}

absl::Status IssueSessionTicket(RequestContext& context, Client& client) {
  PTYD_RETURN_IF_ERROR(context.CheckTicketHeader());
  PTYD_RETURN_IF_ERROR(context.Session(client).status());
  return context.AnswerJson(TicketJson(context.gateway.tickets.Issue(context.id, MonotonicNow())));
}

absl::Status ConnectToSession(RequestContext& context, Client& client) {
  PTYD_ASSIGN_OR_RETURN(const SessionInfo session, context.Session(client));
  PTYD_ASSIGN_OR_RETURN(const WatchOptions options, PageWatchOptions(context));
  PTYD_RETURN_IF_ERROR(context.CheckUpgrade());
  const std::unique_ptr<WebSocket> socket = context.exchange.Upgrade();
  CloseAfter(*socket, RelayToPage(*socket, client, session, options));
  return absl::OkStatus();
}

absl::Status AnswerHostRequest(RequestContext& context, Client& client) {
  PTYD_ASSIGN_OR_RETURN(const std::string_view json, context.JsonBody());
  PTYD_ASSIGN_OR_RETURN(const AnswerBody body, ParseAnswerBody(json));
  const absl::Status answered = client.AnswerRequest(body.sandbox, body.host, body.allow);
  if (GetErrorReason(answered) == ErrorReason::kSessionNotFound) {
    return Refusal(kNotFound, "That sandbox is gone");
  }
  PTYD_RETURN_IF_ERROR(answered);
  return context.AnswerNothing();
}

absl::Status StreamSessionEvents(RequestContext& context, Client& client) {
  std::string told;
  const auto requests_if_changed = [&]() -> std::optional<std::string> {
    std::string notice =
        RequestsNoticeJson(WaitingRequests(client.With({.timeout = kSandboxPatience})));
    if (std::exchange(told, notice) == notice) return std::nullopt;
    return notice;
  };
  return context.AnswerEvents(client, {.activity = true}, NoticeJson("heartbeat"), PageNotices,
                              requests_if_changed);
}

}  // namespace ptyd::web
