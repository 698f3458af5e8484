// Requests that a sandbox's keeper answers.

#include <string>
#include <utility>

#include "proto/errors.h"
#include "supervisor/daemon/server/handlers/handlers.h"

namespace ptyd {
namespace {

constexpr size_t kMaxSandboxQueryBytes = 4 * kKiB;

absl::Status CheckSandboxQuery(const RequestContext& context) {
  const wire::SandboxQuery& query = context.request.ask_sandbox();
  if (query.kind_case() == wire::SandboxQuery::KIND_NOT_SET) {
    return MakeError(wire::Error::UNSUPPORTED, "this daemon does not know that query");
  }
  if (query.ByteSizeLong() > kMaxSandboxQueryBytes) {
    return MakeError(wire::Error::LIMIT_REACHED, "the query is too long");
  }
  if (query.has_status() || query.has_reach()) return absl::OkStatus();
  if (!context.scope.sandbox_id.empty()) return NotFromInside();
  if (query.has_answer()) {
    if (context.scope.answerable) return absl::OkStatus();
    return MakeError(wire::Error::DENIED, "you may not answer for that sandbox (profiles." +
                                              context.session->spec().profile() +
                                              ".sandbox.approvers)");
  }
  if (context.rights.Has(ForeignAction::kManage)) return absl::OkStatus();
  return MakeError(wire::Error::DENIED, "that is another user's sandbox");
}

}  // namespace

absl::Status NotFromInside() {
  return MakeError(wire::Error::DENIED, "that cannot be done from inside a sandbox");
}

void HandleAskSandbox(const RequestContext& context) {
  Call& call = *context.call;
  absl::Status allowed = CheckSandboxQuery(context);
  if (allowed.ok()) allowed = call.ClaimOne(call.share().keeper_queries);
  if (!allowed.ok()) return call.Finish(allowed);
  call.Await(context.services.sandboxes.Ask(
      *context.session, call.caller().uid, context.request.ask_sandbox(),
      [&call](absl::StatusOr<std::string> answer) {
        call.Finish(std::move(answer), &wire::Reply::mutable_sandbox_answer);
      }));
}

}  // namespace ptyd
