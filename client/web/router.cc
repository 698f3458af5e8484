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

enum class Needs {
  // The page's own files, which hold nothing of the user's.
  kNothing,
  kPassword,
  kTicketOrPassword,
};

struct Route {
  const char* method;
  // "*" is a session's id. Those of opencode also exist below /api.
  const char* pattern;
  absl::Status (*answer)(Call& call, Client& client);
  Needs needs = Needs::kPassword;
  // It goes on for as long as its peer likes, so it borrows no Client from the pool.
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
    {"GET", "/pty/*/connect", ConnectToPty, Needs::kTicketOrPassword, true},
    {"GET", "/event", StreamPtyEvents, Needs::kPassword, true},

    {"GET", "/web/sessions", ListSessions},
    {"POST", "/web/shells", OpenShell},
    {"POST", "/web/sessions/*/stop", StopSession},
    {"DELETE", "/web/sessions/*", RemoveSession},
    {"POST", "/web/sessions/*/connect-token", IssueSessionTicket},
    {"GET", "/web/sessions/*/connect", ConnectToSession, Needs::kTicketOrPassword, true},
    {"GET", "/web/events", StreamSessionEvents, Needs::kPassword, true},

    {"GET", "/", GetPageHtml, Needs::kNothing},
    {"GET", "/main.js", GetPageScript, Needs::kNothing},
    {"GET", "/page.css", GetPageStyle, Needs::kNothing},
};

Dialect DialectOf(const Url& url) {
  if (url.path.size() < 2) return Dialect::kPty;
  if (url.path[0] == "web") return Dialect::kPage;
  const bool api = url.path[0] == "api" && (url.path[1] == "pty" || url.path[1] == "event");
  return api ? Dialect::kApi : Dialect::kPty;
}

// The id in the path, which is empty if the route has none; or nullopt if the path is another.
std::optional<std::string> MatchPath(const Route& route, const Call& call) {
  const auto path = std::span(call.url.path).subspan(call.dialect == Dialect::kApi ? 1 : 0);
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

absl::Status Authenticate(const Call& call, Needs needs) {
  if (needs == Needs::kNothing) return absl::OkStatus();
  const std::string ticket = call.Parameter("ticket").value_or("");
  if (needs == Needs::kTicketOrPassword && !ticket.empty()) {
    return call.gateway.tickets.Redeem(ticket, call.id, MonotonicNow());
  }
  return call.gateway.access.CheckPassword(call.exchange.request(), call.url);
}

absl::Status Follow(const Route& route, Call& call) {
  PTYD_RETURN_IF_ERROR(Authenticate(call, route.needs));
  if (!call.id.empty() && !absl::StartsWith(call.id, "pty")) {
    return BadRequest(kInPath, absl::StrCat(R"(Expected a string starting with "pty", got ")",
                                            call.id, "\"\n  at [\"ptyID\"]"));
  }
  if (!route.streams) {
    PTYD_ASSIGN_OR_RETURN(const ClientPool::Loan client, call.gateway.clients.Borrow());
    return route.answer(call, *client);
  }
  PTYD_ASSIGN_OR_RETURN(Client client, call.gateway.clients.Dedicated());
  return route.answer(call, client);
}

// A browser asks this, with no password, before a page of another origin may send a request.
absl::Status AnswerPreflight(Call& call, const std::string& methods) {
  call.response_headers["access-control-allow-methods"] = methods;
  call.response_headers["access-control-allow-headers"] =
      "authorization, content-type, x-opencode-directory, x-opencode-ticket";
  return call.AnswerNothing();
}

absl::Status FindAndFollow(Call& call) {
  const std::string& method = call.exchange.request().method;
  std::vector<std::string> methods;
  for (const Route& route : kRoutes) {
    const std::optional<std::string> id = MatchPath(route, call);
    if (!id) continue;
    call.id = *id;
    if (method == route.method) return Follow(route, call);
    methods.emplace_back(route.method);
  }
  const std::string allowed = absl::StrJoin(methods, ", ");
  if (method == "OPTIONS") return AnswerPreflight(call, allowed);
  PTYD_RETURN_IF_ERROR(Authenticate(call, Needs::kPassword));
  if (methods.empty()) return Refusal(kNotFound, "No such route");
  call.response_headers["allow"] = allowed;
  return Refusal(kMethodNotAllowed, "This route takes only " + allowed);
}

absl::Status CheckAndAnswer(Call& call) {
  PTYD_RETURN_IF_ERROR(call.gateway.access.CheckSite(call.exchange.request()));
  if (const std::string origin = call.Header("origin"); !origin.empty()) {
    call.response_headers["access-control-allow-origin"] = origin;
  }
  return FindAndFollow(call);
}

void AnswerFailure(Call& call, const Failure& failure) {
  if (failure.status == kUnauthorized) {
    call.response_headers["www-authenticate"] = R"(Basic realm="Secure Area")";
  }
  const bool plain = failure.status == kUnsupportedMediaType;
  call.Answer(failure.status, plain ? "text/plain" : "application/json",
              plain ? failure.message : FailureJson(call.dialect, failure, call.id))
      .IgnoreError();
}

}  // namespace

void Dispatch(Gateway& gateway, Exchange& exchange) {
  Call call{gateway, exchange, ParseUrl(exchange.request().target)};
  call.dialect = DialectOf(call.url);
  call.response_headers = {{"cache-control", "no-store"}, {"x-content-type-options", "nosniff"}};
  const absl::Status status = CheckAndAnswer(call);
  if (!status.ok()) AnswerFailure(call, ExplainFailure(status));
}

}  // namespace ptyd::web
