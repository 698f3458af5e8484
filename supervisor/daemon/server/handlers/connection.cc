// Requests about the connection and the daemon.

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

void HandleHello(const Handling& h) {
  if (h.request.hello().version() == 0) {
    return h.call->Finish(
        MakeError(wire::Error::UNSUPPORTED, "the hello names no protocol version"));
  }
  if (absl::Status health = h.services.backend.health(); !health.ok())
    return h.call->Finish(health);
  h.call->peer().MarkGreeted();

  wire::Reply reply;
  wire::Welcome& welcome = *reply.mutable_welcome();
  welcome.set_version(kProtocolVersion);
  welcome.set_mode(h.services.backend.mode());
  welcome.set_daemon_version(Version());
  welcome.set_uid(h.call->caller().uid);
  const std::set<std::string> given = h.services.backend.features();
  for (const char* name : feature::kAll)
    *(given.contains(name) ? welcome.add_features() : welcome.add_missing()) = name;
  h.call->Finish(std::move(reply));
}

void HandleCheck(const Handling& h) {
  absl::Status known = h.services.backend.health();
  known.Update(h.services.gatekeeper.health());
  if (!known.ok()) return h.call->Finish(known);
  if (absl::Status room = h.call->ClaimOne(h.call->share().manager_calls); !room.ok())
    return h.call->Finish(room);
  h.services.backend.Ping([call = h.call, &gatekeeper = h.services.gatekeeper](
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
void HandleAck(const Handling& h) {
  const std::shared_ptr<Call> stream = h.call->peer().FindCall(h.request.ack().stream());
  h.call->Abandon();
  if (stream && stream->task() != nullptr) stream->task()->OnAck(h.request.ack().cursor());
}

void HandleCancel(const Handling& h) {
  const std::shared_ptr<Call> cancelled = h.call->peer().FindCall(h.request.cancel().request());
  h.call->Abandon();
  if (cancelled) cancelled->Finish(MakeError(wire::Error::CANCELLED, "the request was cancelled"));
}

void HandleHoldLease(const Handling& h) {
  const absl::Status valid = ValidateLease(h.request.hold_lease());
  h.call->Finish(valid.ok() ? h.call->peer().HoldLease(h.request.hold_lease().token()) : valid);
}

}  // namespace ptyd
