#include "client/web/router.h"

#include <span>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "client/web/browser/page_routes.h"
#include "client/web/opencode/pty_routes.h"

namespace ptyd::web {
namespace {

enum class Auth {
  // The page's own files, which hold nothing of the user's.
  kNone,
  kPassword,
  kTicketOrPassword,
};

struct Route {
  const char* method;
  // "*" is a session's id. Those of opencode also exist below /api.
  const char* pattern;
  absl::Status (*answer)(RequestContext& context, Client& client);
  Auth auth = Auth::kPassword;
  // The answer lasts as long as the peer likes, so it gets its own Client, not one of the pool's.
  bool streams = false;
};

constexpr Route kRoutes[] = {
    {"GET", "/pty/shells", GetShells},
    {"GET", "/pty", ListPtys},
    {"POST", "/pty", CreatePty},
    {"GET", "/pty/*", GetPty},
    {"PUT", "/pty/*", UpdatePty},
    {"DELETE", "/pty/*", DeletePty},
    {"POST", "/pty/*/connect-token", IssuePtyTicket},
    {"GET", "/pty/*/connect", ConnectToPty, Auth::kTicketOrPassword, true},
    {"GET", "/event", StreamPtyEvents, Auth::kPassword, true},

    {"GET", "/web/sessions", ListSessions},
    {"POST", "/web/shells", OpenShell},
    {"POST", "/web/sessions/*/stop", StopSession},
    {"DELETE", "/web/sessions/*", RemoveSession},
    {"GET", "/web/sessions/*/search", SearchSession},
    {"POST", "/web/sessions/*/connect-token", IssueSessionTicket},
    {"GET", "/web/sessions/*/connect", ConnectToSession, Auth::kTicketOrPassword, true},
    {"POST", "/web/answers", AnswerHostRequest},
    {"GET", "/web/events", StreamSessionEvents, Auth::kPassword, true},

    {"GET", "/", GetPageHtml, Auth::kNone},
    {"GET", "/main.js", GetPageScript, Auth::kNone},
    {"GET", "/page.css", GetPageStyle, Auth::kNone},
};

Dialect DialectOf(const Url& url) {
  if (url.path.size() < 2) return Dialect::kPty;
  if (url.path[0] == "web") return Dialect::kPage;
  const bool api = url.path[0] == "api" && (url.path[1] == "pty" || url.path[1] == "event");
  return api ? Dialect::kApi : Dialect::kPty;
}

// The id in the path, which is empty if the route has none; or nullopt if the path is another.
std::optional<std::string> MatchPath(const Route& route, const RequestContext& context) {
  const auto path = std::span(context.url.path).subspan(context.dialect == Dialect::kApi ? 1 : 0);
  const std::vector<absl::string_view> pattern =
      absl::StrSplit(route.pattern, '/', absl::SkipEmpty());
  if (pattern.size() != path.size()) return std::nullopt;
  std::string id;
  for (size_t i = 0; i < path.size(); ++i) {
    if (pattern[i] == "*") {
      id = path[i];
    } else if (pattern[i] != path[i]) {
      return std::nullopt;
    }
  }
  return id;
}

absl::Status Authenticate(const RequestContext& context, Auth auth) {
  if (auth == Auth::kNone) return absl::OkStatus();
  const std::string ticket = context.Parameter("ticket").value_or("");
  if (auth == Auth::kTicketOrPassword && !ticket.empty()) {
    return context.gateway.tickets.Redeem(ticket, context.id, MonotonicNow());
  }
  return context.gateway.access.CheckPassword(context.exchange.request(), context.url);
}

absl::Status RunRoute(const Route& route, RequestContext& context) {
  PTYD_RETURN_IF_ERROR(Authenticate(context, route.auth));
  if (!context.id.empty() && !absl::StartsWith(context.id, "pty")) {
    return BadRequest(kInPath, absl::StrCat(R"(Expected a string starting with "pty", got ")",
                                            context.id, "\"\n  at [\"ptyID\"]"));
  }
  if (!route.streams) {
    PTYD_ASSIGN_OR_RETURN(const ClientPool::Loan client, context.gateway.clients.Borrow());
    return route.answer(context, *client);
  }
  PTYD_ASSIGN_OR_RETURN(Client client, context.gateway.clients.Dedicated());
  return route.answer(context, client);
}

// A browser asks this, with no password, before a page of another origin may send a request.
absl::Status AnswerPreflight(RequestContext& context, const std::string& methods) {
  context.response_headers["access-control-allow-methods"] = methods;
  context.response_headers["access-control-allow-headers"] =
      "authorization, content-type, x-opencode-directory, x-opencode-ticket";
  return context.AnswerNothing();
}

absl::Status FindAndRunRoute(RequestContext& context) {
  const std::string& method = context.exchange.request().method;
  std::vector<std::string> methods;
  for (const Route& route : kRoutes) {
    const std::optional<std::string> id = MatchPath(route, context);
    if (!id) continue;
    context.id = *id;
    if (method == route.method) return RunRoute(route, context);
    methods.emplace_back(route.method);
  }
  const std::string allowed = absl::StrJoin(methods, ", ");
  if (method == "OPTIONS") return AnswerPreflight(context, allowed);
  PTYD_RETURN_IF_ERROR(Authenticate(context, Auth::kPassword));
  if (methods.empty()) return Refusal(kNotFound, "No such route");
  context.response_headers["allow"] = allowed;
  return Refusal(kMethodNotAllowed, "This route takes only " + allowed);
}

absl::Status CheckAndAnswer(RequestContext& context) {
  PTYD_RETURN_IF_ERROR(context.gateway.access.CheckSite(context.exchange.request()));
  if (const std::string origin = context.Header("origin"); !origin.empty()) {
    context.response_headers["access-control-allow-origin"] = origin;
  }
  return FindAndRunRoute(context);
}

void AnswerFailure(RequestContext& context, const Failure& failure) {
  if (failure.status == kUnauthorized) {
    context.response_headers["www-authenticate"] = R"(Basic realm="Secure Area")";
  }
  const bool plain = failure.status == kUnsupportedMediaType;
  context
      .Answer(failure.status, plain ? "text/plain" : "application/json",
              plain ? failure.message : FailureJson(context.dialect, failure, context.id))
      .IgnoreError();
}

}  // namespace

void Dispatch(Gateway& gateway, Exchange& exchange) {
  RequestContext context{gateway, exchange, ParseUrl(exchange.request().target)};
  context.dialect = DialectOf(context.url);
  context.response_headers = {{"cache-control", "no-store"}, {"x-content-type-options", "nosniff"}};
  const absl::Status status = CheckAndAnswer(context);
  if (!status.ok()) AnswerFailure(context, ExplainFailure(status));
}

}  // namespace ptyd::web
