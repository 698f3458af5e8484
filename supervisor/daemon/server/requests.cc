#include "supervisor/daemon/server/requests.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <utility>

#include "proto/errors.h"
#include "supervisor/daemon/server/handlers/handlers.h"
#include "supervisor/daemon/server/peer.h"
#include "supervisor/daemon/session/describe.h"
#include "supervisor/daemon/session/validate.h"
#include "supervisor/daemon/storage/stored_names.h"

namespace ptyd {
namespace {

enum class Subject : uint8_t {
  kCaller,      // no session that exists already
  kAnySession,  // all sessions in the request's scope, or their records
  kOneSession,  // the session that the request names
  kRecorded,    // the same if it is kept; the handler also looks among the recordings
  kOneSandbox,  // the keeper of the sandbox that it names
};

// Where else a request can be used.
enum Use : uint8_t {
  kInside = 1,     // through a sandbox's inner socket, on that sandbox's sessions
  kOnKeepers = 2,  // on sandboxes, in place of sessions
};

struct Rule {
  wire::Request::BodyCase request;
  Subject subject;
  // What it takes to do this to another user's sessions. Unset: nobody can.
  std::optional<ForeignAction> foreign;
  void (*handler)(const RequestContext&);
  unsigned uses = 0;

  bool changes_session() const {
    return foreign != ForeignAction::kList && foreign != ForeignAction::kRead;
  }
};

using R = wire::Request;
using enum Subject;
using enum ForeignAction;

// clang-format off
constexpr std::array kRules = std::to_array<Rule>({
    {R::kHello,           kCaller,     {},      HandleHello,     kInside},
    {R::kCheck,           kCaller,     {},      HandleCheck,     kInside},
    {R::kSpawn,           kCaller,     {},      HandleSpawn,     kInside},
    {R::kExplain,         kCaller,     {},      HandleExplain,   kInside},
    {R::kAck,             kCaller,     {},      HandleAck,       kInside},
    {R::kCancel,          kCaller,     {},      HandleCancel,    kInside},
    {R::kHoldLease,       kCaller,     {},      HandleHoldLease, kInside},
    {R::kList,            kAnySession, kList,   HandleList,      kInside | kOnKeepers},
    {R::kWatchList,       kAnySession, kList,   HandleWatchList, kInside | kOnKeepers},
    {R::kHistory,         kAnySession, kList,   HandleHistory},
    {R::kMetrics,         kAnySession, kList,   HandleMetrics},
    {R::kExportRecording, kRecorded,   kRead,   HandleExport},
    {R::kListRecordings,  kRecorded,   kList,   HandleListRecordings, kInside},
    {R::kDeleteRecording, kRecorded,   kManage, HandleDeleteRecording},
    {R::kStatus,          kOneSession, kList,   HandleStatus,    kInside | kOnKeepers},
    {R::kRead,            kRecorded,   kRead,   HandleRead,      kInside | kOnKeepers},
    {R::kWatch,           kOneSession, kRead,   HandleWatch,     kInside | kOnKeepers},
    {R::kScreen,          kOneSession, kRead,   HandleScreen,    kInside},
    {R::kWrite,           kOneSession, kType,   HandleWrite,     kInside},
    {R::kEndCommand,      kOneSession, kType,   HandleEndCommand, kInside},
    {R::kResize,          kOneSession, kManage, HandleResize,    kInside},
    {R::kSignal,          kOneSession, kManage, HandleSignal,    kInside},
    {R::kStop,            kOneSession, kManage, HandleStop,      kInside},
    {R::kRemove,          kOneSession, kManage, HandleRemove,    kInside | kOnKeepers},
    {R::kUpdate,          kOneSession, kManage, HandleUpdate,    kInside},
    {R::kDetach,          kOneSession, kManage, HandleDetach,    kInside},
    {R::kDropLease,       kOneSession, {},      HandleDropLease, kInside},
    {R::kAskSandbox,      kOneSandbox, kRead,   HandleAskSandbox, kInside | kOnKeepers},
});
// clang-format on

// The caller's own sessions, of the kind that the request is about.
Scope OwnScope(const Rule& rule, const Call& call) {
  const wire::Request& request = call.request();
  Scope scope{call.caller().uid, request.owner(), Scope::kCommands, call.caller().sandbox_id};
  if ((rule.uses & kOnKeepers) != 0 && IsSessionId(request.session())) scope.kinds = Scope::kBoth;
  if (request.sandboxes() || rule.subject == kOneSandbox) scope.kinds = Scope::kKeepers;
  scope.id_prefixes = request.loose_session();
  scope.others_names = request.loose_session() && request.all_users();
  return scope;
}

absl::StatusOr<Session*> FindSubject(const Rule& rule, const Call& call, const Scope& scope) {
  PTYD_ASSIGN_OR_RETURN(Session* const session,
                        call.peer().services().registry.Find(scope, call.request().session()));
  if (!rule.changes_session()) return session;
  if (call.peer().IsReadOnly(*session)) {
    return MakeError(wire::Error::DENIED, "this connection joined the session read-only");
  }
  if (session->id() == scope.sandbox_id) return NotFromInside();
  return session;
}

void Serve(const Rule& rule, const std::shared_ptr<Call>& call, const Scope& scope, Rights rights) {
  RequestContext context{call, call->request(), call->peer().services(), scope, rights};
  if (rule.subject == kOneSession || rule.subject == kOneSandbox) {
    const absl::StatusOr<Session*> found = FindSubject(rule, *call, scope);
    if (!found.ok()) return call->Finish(found.status());
    context.session = *found;
  } else if (rule.subject == kRecorded) {
    const absl::StatusOr<Session*> kept = FindSubject(rule, *call, scope);
    if (!kept.ok() && ReasonOf(kept.status()) != wire::Error::SESSION_NOT_FOUND) {
      return call->Finish(kept.status());
    }
    context.session = kept.value_or(nullptr);
  }
  rule.handler(context);
}

bool ReachesOtherUsers(const Rule& rule, const Call& call, const Scope& own) {
  const wire::Request& request = call.request();
  const bool about_many = rule.subject == kAnySession || request.has_list_recordings();
  // For history, a session is one filter among others.
  if (request.session().empty() || request.has_history()) return about_many && request.all_users();
  const absl::Status found = call.peer().services().registry.Find(own, request.session()).status();
  return (request.all_users() || call.caller().uid == 0) &&
         ReasonOf(found) == wire::Error::SESSION_NOT_FOUND;
}

// The action behind an option that does more than the request's own action allows. Without the
// right to it the request is still served, but its handler leaves the option out.
std::optional<ForeignAction> ActionOfOption(const wire::Request& request) {
  // A viewer counts among the session's own, and its terminal answers the program's queries.
  // A command's key would let its holder forge that command's end.
  if (request.watch().viewer() || request.watch().command()) return kType;
  if (request.write().has_size()) return kManage;
  return std::nullopt;
}

void ServeForeign(const Rule& rule, const std::shared_ptr<Call>& call,
                  const absl::StatusOr<Rights>& rights) {
  call->share().RunInTurn([&rule, call, rights] {
    if (!call->open()) return;
    call->peer().connection().HoldBack(false);
    if (!rights.ok()) return call->Finish(rights.status());
    Scope everybodys = OwnScope(rule, *call);
    everybodys.uid.reset();
    Serve(rule, call, everybodys, *rights);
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
      call->caller(), action, call->request().no_ask_password() ? Prompt::kNever : Prompt::kAllowed,
      [&rule, &services, call, action](const absl::Status& allowed) {
        if (allowed.ok()) return AuthorizeOptionAndServe(rule, call, Rights::None().With(action));
        ++call->share().tally.denials;
        if (services.spawner.CheckRate(call->caller().uid).ok()) {
          services.audit.Write(DenialRecord(call->caller().uid, call->request().owner(), allowed));
        }
        ServeForeign(rule, call, allowed);
      });
}

void AuthorizeIfForeignAndServe(const Rule& rule, const std::shared_ptr<Call>& call) {
  const Scope own = OwnScope(rule, *call);
  // Finding one session's recording is part of reading it, and must not take a second password.
  const bool to_read = call->request().has_list_recordings() && !call->request().session().empty();
  if (rule.foreign && ReachesOtherUsers(rule, *call, own))
    return AuthorizeAndServe(rule, to_read ? kRead : *rule.foreign, call);
  Serve(rule, call, own, Rights::All());
}

bool IsForApprovers(const wire::Request& request) {
  return request.ask_sandbox().has_reach() || request.ask_sandbox().has_answer() ||
         (request.sandboxes() && request.list().answerable());
}

// A sandbox that the caller may answer for is theirs to see, by its id if it is another user's. Any
// other is looked for as usual, and its handler takes no answer.
void ServeApprover(const Rule& rule, const std::shared_ptr<Call>& call, Answerable answerable) {
  Scope scope = OwnScope(rule, *call);
  scope.answerable = std::move(answerable);
  const std::string& key = call->request().session();
  if (rule.subject == kAnySession || IsSessionId(key)) scope.uid.reset();
  if (rule.subject == kAnySession || call->peer().services().registry.Find(scope, key).ok())
    return Serve(rule, call, scope, Rights::None());
  AuthorizeIfForeignAndServe(rule, call);
}

void FindAnswerableAndServe(const Rule& rule, const std::shared_ptr<Call>& call) {
  call->peer().connection().HoldBack(true);
  call->peer().services().gatekeeper.FindAnswerable(
      call->caller(), [&rule, call](const absl::StatusOr<Answerable>& answerable) {
        call->share().RunInTurn([&rule, call, answerable] {
          if (!call->open()) return;
          call->peer().connection().HoldBack(false);
          if (!answerable.ok()) return call->Finish(answerable.status());
          ServeApprover(rule, call, *answerable);
        });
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

  if (request.sandboxes() && (rule->uses & kOnKeepers) == 0) {
    return call->Finish(MakeError(wire::Error::BAD_REQUEST, "that cannot be done to a sandbox"));
  }
  const bool inside = !call->caller().sandbox_id.empty();
  if (inside && ((rule->uses & kInside) == 0 || request.all_users())) {
    return call->Finish(NotFromInside());
  }

  if (inside) return Serve(*rule, call, OwnScope(*rule, *call), Rights::All());
  if (IsForApprovers(request)) return FindAnswerableAndServe(*rule, call);
  AuthorizeIfForeignAndServe(*rule, call);
}

}  // namespace ptyd
