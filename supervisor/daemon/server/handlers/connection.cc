// Requests about the connection and the daemon.

#include <chrono>
#include <set>
#include <string>

#include "base/paths.h"
#include "proto/errors.h"
#include "proto/features.h"
#include "proto/limits.h"
#include "supervisor/daemon/server/handlers/handlers.h"
#include "supervisor/daemon/server/peer.h"
#include "supervisor/daemon/session/validate.h"

namespace ptyd {

uint64_t ClockMillis(const Call& call) {
  const auto now = call.share().Now().time_since_epoch();
  return static_cast<uint64_t>(std::chrono::duration_cast<std::chrono::milliseconds>(now).count());
}

void HandleHello(const RequestContext& context) {
  if (context.request.hello().version() == 0) {
    return context.call->Finish(
        MakeError(wire::Error::UNSUPPORTED, "the hello names no protocol version"));
  }
  if (absl::Status health = context.services.backend.health(); !health.ok())
    return context.call->Finish(health);
  context.call->peer().MarkGreeted();

  wire::Reply reply;
  reply.set_clock_ms(ClockMillis(*context.call));
  wire::Welcome& welcome = *reply.mutable_welcome();
  welcome.set_version(kProtocolVersion);
  welcome.set_mode(context.services.backend.mode());
  welcome.set_daemon_version(Version());
  welcome.set_uid(context.call->caller().uid);
  welcome.set_sandbox_id(context.call->caller().sandbox_id);
  const std::set<std::string> given = context.services.backend.features();
  for (const char* name : feature::kAll)
    *(given.contains(name) ? welcome.add_features() : welcome.add_missing()) = name;
  for (const char* name : feature::kInEveryMode) welcome.add_features(name);
  context.call->Finish(std::move(reply));
}

void HandleCheck(const RequestContext& context) {
  absl::Status known = context.services.backend.health();
  known.Update(context.services.gatekeeper.health());
  if (!known.ok()) return context.call->Finish(known);
  if (absl::Status room = context.call->ClaimOne(context.call->share().manager_calls); !room.ok())
    return context.call->Finish(room);
  context.services.backend.Ping([call = context.call, &gatekeeper = context.services.gatekeeper](
                                    const absl::StatusOr<std::string>& manager) {
    if (!manager.ok()) return call->Finish(manager.status());
    wire::Reply reply;
    wire::Health& health = *reply.mutable_health();
    health.set_manager(*manager);
    health.set_policy_path(gatekeeper.policy_path());
    const PolicyReport& report = gatekeeper.report();
    health.mutable_problems()->Assign(report.problems.begin(), report.problems.end());
    health.mutable_profiles_to_try()->Assign(report.profiles.begin(), report.profiles.end());
    call->Finish(std::move(reply));
  });
}

// A stream may have ended while its Ack or Cancel was on the way. That is no error.
void HandleAck(const RequestContext& context) {
  const std::shared_ptr<Call> stream =
      context.call->peer().FindCall(context.request.ack().stream());
  context.call->Abandon();
  if (stream && stream->task() != nullptr) stream->task()->OnAck(context.request.ack().cursor());
}

void HandleCancel(const RequestContext& context) {
  const std::shared_ptr<Call> cancelled =
      context.call->peer().FindCall(context.request.cancel().request());
  context.call->Abandon();
  if (cancelled) cancelled->Finish(MakeError(wire::Error::CANCELLED, "the request was cancelled"));
}

void HandleHoldLease(const RequestContext& context) {
  const absl::Status valid = ValidateLease(context.request.hold_lease());
  context.call->Finish(
      valid.ok() ? context.call->peer().HoldLease(context.request.hold_lease().token()) : valid);
}

}  // namespace ptyd
