#include "supervisor/daemon/server/requests.h"

#include <algorithm>
#include <array>
#include <optional>

#include "proto/errors.h"
#include "supervisor/daemon/server/handlers/handlers.h"
#include "supervisor/daemon/server/peer.h"
#include "supervisor/daemon/session/describe.h"
#include "supervisor/daemon/session/validate.h"

namespace ptyd {
namespace {

enum class Subject : uint8_t {
  kCaller,      // no session that exists already
  kAnySession,  // all sessions in the request's scope, or their records
  kOneSession,  // the session that the request names
};

struct Rule {
  wire::Request::BodyCase request;
  Subject subject;
  // What it takes to do this to another user's sessions. Unset: nobody can.
  std::optional<ForeignAction> foreign;
  void (*handler)(const RequestContext&);

  bool changes_session() const {
    return foreign != ForeignAction::kList && foreign != ForeignAction::kRead;
  }
};

using R = wire::Request;
using enum Subject;
using enum ForeignAction;

// clang-format off
constexpr std::array kRules = std::to_array<Rule>({
    {R::kHello,           kCaller,     {},      HandleHello},
    {R::kCheck,           kCaller,     {},      HandleCheck},
    {R::kSpawn,           kCaller,     {},      HandleSpawn},
    {R::kExplain,         kCaller,     {},      HandleExplain},
    {R::kAck,             kCaller,     {},      HandleAck},
    {R::kCancel,          kCaller,     {},      HandleCancel},
    {R::kHoldLease,       kCaller,     {},      HandleHoldLease},
    {R::kList,            kAnySession, kList,   HandleList},
    {R::kWatchList,       kAnySession, kList,   HandleWatchList},
    {R::kHistory,         kAnySession, kList,   HandleHistory},
    {R::kExportRecording, kAnySession, kRead,   HandleExport},
    {R::kStatus,          kOneSession, kList,   HandleStatus},
    {R::kRead,            kOneSession, kRead,   HandleRead},
    {R::kWatch,           kOneSession, kRead,   HandleWatch},
    {R::kScreen,          kOneSession, kRead,   HandleScreen},
    {R::kWrite,           kOneSession, kType,   HandleWrite},
    {R::kResize,          kOneSession, kManage, HandleResize},
    {R::kSignal,          kOneSession, kManage, HandleSignal},
    {R::kStop,            kOneSession, kManage, HandleStop},
    {R::kRemove,          kOneSession, kManage, HandleRemove},
    {R::kUpdate,          kOneSession, kManage, HandleUpdate},
    {R::kDropLease,       kOneSession, {},      HandleDropLease},
});
// clang-format on

void Serve(const Rule& rule, const std::shared_ptr<Call>& call, const Scope& scope, Rights rights) {
  RequestContext context{call, call->request(), call->peer().services(), scope, rights};
  if (rule.subject == kOneSession) {
    const absl::StatusOr<Session*> found =
        context.services.registry.Find(scope, call->request().session());
    if (!found.ok()) return call->Finish(found.status());
    if (rule.changes_session() && call->peer().IsReadOnly(**found)) {
      return call->Finish(
          MakeError(wire::Error::DENIED, "this connection joined the session read-only"));
    }
    context.session = *found;
  }
  rule.handler(context);
}

bool ReachesOtherUsers(const Rule& rule, const Call& call, const Scope& own) {
  const wire::Request& request = call.request();
  if (request.session().empty()) return rule.subject == kAnySession && request.all_users();
  const absl::Status found = call.peer().services().registry.Find(own, request.session()).status();
  return (request.all_users() || call.caller().uid == 0) &&
         ReasonOf(found) == wire::Error::SESSION_NOT_FOUND;
}

// The action behind an option that does more than the request's own action allows. Without the
// right to it the request is still served, but its handler leaves the option out.
std::optional<ForeignAction> ActionOfOption(const wire::Request& request) {
  // A viewer counts among the session's own, and its terminal answers the program's queries.
  if (request.watch().viewer()) return kType;
  if (request.write().has_size()) return kManage;
  return std::nullopt;
}

void ServeForeign(const Rule& rule, const std::shared_ptr<Call>& call,
                  const absl::StatusOr<Rights>& rights) {
  call->share().RunInTurn([&rule, call, rights] {
    if (!call->open()) return;
    call->peer().connection().HoldBack(false);
    if (!rights.ok()) return call->Finish(rights.status());
    Serve(rule, call, {.owner = call->request().owner()}, *rights);
  });
}

void AuthorizeOptionAndServe(const Rule& rule, const std::shared_ptr<Call>& call, Rights granted) {
  const std::optional<ForeignAction> action = ActionOfOption(call->request());
  if (!action || !call->open()) return ServeForeign(rule, call, granted);
  call->peer().services().gatekeeper.Authorize(
      call->caller(), *action, Prompt::kNever,
      [&rule, call, granted, action](const absl::Status& allowed) {
        ServeForeign(rule, call, allowed.ok() ? granted.With(*action) : granted);
      });
}

// Asks before it looks, so that a refusal does not tell whether the session exists.
void AuthorizeAndServe(const Rule& rule, ForeignAction action, const std::shared_ptr<Call>& call) {
  Services& services = call->peer().services();
  // Later requests wait, so that writes keep their order.
  call->peer().connection().HoldBack(true);
  services.gatekeeper.Authorize(
      call->caller(), action, Prompt::kAllowed,
      [&rule, &services, call, action](const absl::Status& allowed) {
        if (allowed.ok()) return AuthorizeOptionAndServe(rule, call, Rights::None().With(action));
        if (services.spawner.CheckRate(call->caller().uid).ok()) {
          services.audit.Write(DenialRecord(call->caller().uid, call->request().owner(), allowed));
        }
        ServeForeign(rule, call, allowed);
      });
}

}  // namespace

std::vector<wire::Request::BodyCase> ServedRequests() {
  std::vector<wire::Request::BodyCase> types(kRules.size());
  std::ranges::transform(kRules, types.begin(), &Rule::request);
  return types;
}

void Dispatch(const std::shared_ptr<Call>& call) {
  const wire::Request& request = call->request();
  if (!call->peer().greeted() && !request.has_hello()) {
    return call->Finish(MakeError(wire::Error::BAD_REQUEST, "a hello must come first"));
  }
  const auto* rule = std::ranges::find(kRules, request.body_case(), &Rule::request);
  if (rule == kRules.end()) {
    return call->Finish(
        MakeError(wire::Error::UNSUPPORTED, "this daemon does not know that request"));
  }
  if (absl::Status valid = ValidateOwner(request.owner()); !valid.ok()) return call->Finish(valid);

  const Scope own{call->caller().uid, request.owner()};
  if (rule->foreign && ReachesOtherUsers(*rule, *call, own))
    return AuthorizeAndServe(*rule, *rule->foreign, call);
  Serve(*rule, call, own, Rights::All());
}

}  // namespace ptyd
