#include "supervisor/server/requests.h"

#include <algorithm>
#include <array>
#include <optional>

#include "proto/errors.h"
#include "supervisor/core/describe.h"
#include "supervisor/core/validate.h"
#include "supervisor/server/handlers.h"
#include "supervisor/server/peer.h"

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
  void (*handler)(const Handling&);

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

void Serve(const Rule& rule, const std::shared_ptr<Call>& call, const Scope& scope) {
  Handling handling{call, call->request(), call->peer().services(), scope};
  if (rule.subject == kOneSession) {
    const absl::StatusOr<Session*> found =
        handling.services.registry.Find(scope, call->request().session());
    if (!found.ok()) return call->Finish(found.status());
    if (rule.changes_session() && call->peer().IsReadOnly(**found)) {
      return call->Finish(
          MakeError(wire::Error::DENIED, "this connection joined the session read-only"));
    }
    handling.session = *found;
  }
  rule.handler(handling);
}

bool ReachesOtherUsers(const Rule& rule, const Call& call, const Scope& own) {
  const wire::Request& request = call.request();
  if (request.session().empty()) return rule.subject == kAnySession && request.all_users();
  const absl::Status found = call.peer().services().registry.Find(own, request.session()).status();
  return (request.all_users() || call.caller().uid == 0) &&
         ReasonOf(found) == wire::Error::SESSION_NOT_FOUND;
}

// Asks before it looks, so that a refusal does not tell whether the session exists.
void AuthorizeAndServe(const Rule& rule, ForeignAction action, const std::shared_ptr<Call>& call) {
  Services& services = call->peer().services();
  // Later requests wait, so that writes keep their order.
  call->peer().connection().HoldBack(true);
  services.gatekeeper.Authorize(
      call->caller(), action, [&rule, &services, call](const absl::Status& allowed) {
        if (!allowed.ok() && services.spawner.CheckRate(call->caller().uid).ok()) {
          services.audit.Write(DenialRecord(call->caller().uid, call->request().owner(), allowed));
        }
        if (!call->open()) return;
        call->peer().connection().HoldBack(false);
        if (!allowed.ok()) return call->Finish(allowed);
        Serve(rule, call, {.owner = call->request().owner()});
      });
}

}  // namespace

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
  Serve(*rule, call, own);
}

}  // namespace ptyd
