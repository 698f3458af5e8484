// Requests that change nothing.

#include <functional>
#include <utility>
#include <vector>

#include "proto/errors.h"
#include "proto/limits.h"
#include "supervisor/daemon/server/handlers/handlers.h"
#include "supervisor/daemon/server/peer.h"
#include "supervisor/daemon/session/activity_probe.h"
#include "supervisor/daemon/session/describe.h"
#include "supervisor/daemon/session/validate.h"
#include "supervisor/daemon/storage/encoded_fields.h"
#include "supervisor/daemon/storage/stored_names.h"

namespace ptyd {
namespace {

// A page is made in one turn of the loop.
constexpr size_t kMaxPageSessions = 128;
constexpr size_t kMaxPageBytes = 512 * kKiB;
constexpr size_t kDefaultHistoryRecords = 200;

wire::Session DescribeWithActivity(const SessionActivity& probed) {
  wire::Session described = Describe(*probed.session, Detail::kWithoutArgv);
  if (probed.activity) *described.mutable_activity() = *probed.activity;
  if (probed.usage) *described.mutable_usage() = *probed.usage;
  return described;
}

// The connection takes no other request meanwhile. So it has one such reply on its way at most,
// which is what bounds its buffer.
void ProbeAndAnswer(Call& call, const std::vector<Session*>& sessions, ProbeKind kind,
                    const std::function<void(const std::vector<SessionActivity>&)>& answer) {
  Connection& connection = call.peer().connection();
  connection.HoldBack(true);
  const auto resume = [&connection, answer](const auto& probed) {
    connection.HoldBack(false);
    answer(probed);
  };
  call.Await(ProbeSessions(call.share(), sessions, resume, kind));
}

struct Page {
  std::vector<Session*> sessions;
  // 0 if this is the last.
  uint64_t next = 0;
};

Page ChoosePage(const std::vector<Session*>& all, uint64_t first) {
  Page page;
  size_t bytes = 0;
  for (Session* session : all) {
    if (session->spec().sequence() < first) continue;
    if (page.sessions.size() == kMaxPageSessions || bytes > kMaxPageBytes) {
      page.next = session->spec().sequence();
      break;
    }
    page.sessions.push_back(session);
    bytes += session->attached().size() * 2 * kMaxPlaceBytes;
    bytes += session->spec().ByteSizeLong() + session->status().ByteSizeLong() +
             session->encoded_argv().size();
  }
  return page;
}

void AnswerWithPage(Call& call, const std::vector<SessionActivity>& sessions, uint64_t next_page) {
  wire::Sessions without_sessions;
  without_sessions.set_next_page(next_page);
  std::string page = without_sessions.SerializeAsString();
  for (const SessionActivity& probed : sessions) {
    const std::string described = DescribeWithActivity(probed).SerializeAsString();
    const std::string_view argv = probed.session->encoded_argv();
    AppendFieldHead(wire::Sessions::kSessionsFieldNumber, described.size() + argv.size(), page);
    page.append(described).append(argv);
  }
  call.SendEncoded(wire::Reply::kSessionsFieldNumber, page);
  call.Abandon();
}

void AnswerWithStatus(Call& call, const std::vector<SessionActivity>& sessions) {
  if (sessions.empty()) return call.Finish(SessionNotFound(call.request().session()));
  call.SendSession(DescribeWithActivity(sessions.front()), *sessions.front().session);
  call.Abandon();
}

absl::StatusOr<Audit::Query> HistoryQueryOf(const RequestContext& context) {
  const wire::History& asked = context.request.history();
  const Scope& scope = context.scope;
  Audit::Query query{.uid = asked.has_uid() ? std::optional(asked.uid()) : scope.uid,
                     .owner = scope.owner,
                     .limit = asked.limit() == 0 ? kDefaultHistoryRecords : asked.limit(),
                     .session = context.request.session(),
                     .denials_only = asked.denials_only(),
                     .commands = asked.commands()};
  if (scope.uid && scope.uid != query.uid)
    return MakeError(wire::Error::DENIED, "another user's history takes all_users");
  if (query.session.size() > kMaxPathBytes) return SessionNotFound(query.session);
  if (asked.has_since_us()) query.since_us = asked.since_us();
  if (asked.has_until_us()) query.until_us = asked.until_us();
  // The journal cannot match the start of an id, so only a kept session's is completed.
  if (!query.session.starts_with(kIdPrefix)) return query;
  const absl::StatusOr<Session*> kept = context.services.registry.Find(scope, query.session);
  if (ReasonOf(kept.status()) == wire::Error::BAD_REQUEST) return kept.status();
  if (kept.ok() && (*kept)->name() != query.session) query.session = (*kept)->id();
  return query;
}

}  // namespace

void HandleExplain(const RequestContext& context) {
  absl::Status admitted = ValidateSpawn(context.request.explain());
  if (admitted.ok()) admitted = context.services.spawner.CheckRate(context.call->caller().uid);
  if (admitted.ok()) {
    admitted = context.services.sandboxes.Bind(context.call->caller(), context.request.owner(),
                                               *context.call->mutable_request().mutable_explain());
  }
  if (!admitted.ok()) return context.call->Finish(admitted);
  context.services.gatekeeper.Explain(
      context.call->caller(), context.request.explain(),
      [call = context.call](wire::Explanation explanation) {
        call->Finish<wire::Explanation>(std::move(explanation), &wire::Reply::mutable_explanation);
      });
}

void HandleList(const RequestContext& context) {
  Call& call = *context.call;
  const Page page =
      ChoosePage(context.services.registry.Select(context.scope), context.request.list().page());
  if (!context.request.list().brief_activity()) {
    return ProbeAndAnswer(
        call, page.sessions, ProbeKind::kWhatChanged,
        [&call, next = page.next](const auto& probed) { AnswerWithPage(call, probed, next); });
  }
  std::vector<SessionActivity> probed;
  for (Session* session : page.sessions)
    probed.push_back({session->shared_from_this(), session->ProbeTerminal()});
  AnswerWithPage(call, probed, page.next);
}

void HandleStatus(const RequestContext& context) {
  Call& call = *context.call;
  ProbeAndAnswer(call, {context.session}, ProbeKind::kActivityAndUsage,
                 [&call](const auto& probed) { AnswerWithStatus(call, probed); });
}

void HandleScreen(const RequestContext& context) {
  if (absl::Status terminal = context.session->RequireTerminal(); !terminal.ok())
    return context.call->Finish(terminal);
  context.services.screens.Snapshot(
      *context.session, context.call->share(), context.request.screen().query(),
      [call = context.call](absl::StatusOr<wire::Snapshot> snapshot) {
        call->Finish(std::move(snapshot), &wire::Reply::mutable_snapshot);
      });
}

void HandleHistory(const RequestContext& context) {
  if (absl::Status rate = context.services.spawner.CheckRate(context.call->caller().uid);
      !rate.ok())
    return context.call->Finish(rate);
  const absl::StatusOr<Audit::Query> query = HistoryQueryOf(context);
  if (!query.ok()) return context.call->Finish(query.status());
  if (absl::Status room = context.call->ClaimOne(context.call->share().journal_reads); !room.ok())
    return context.call->Finish(room);
  context.services.audit.Read(*query, [call = context.call](absl::StatusOr<wire::Records> records) {
    call->FinishOffLoop(std::move(records), wire::Reply::kRecordsFieldNumber);
  });
}

}  // namespace ptyd
