#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "base/socket.h"
#include "base/status.h"
#include "supervisor/daemon/loop/token_bucket.h"
#include "supervisor/daemon/session/interfaces/gatekeeper.h"
#include "supervisor/daemon/session/registry.h"

namespace ptyd {

// Turns a spawn request into a starting session, or refuses it and leaves nothing behind. In order,
// it validates the request, looks for an earlier one with the same token, applies the spawn rate,
// asks the Gatekeeper, checks the quotas, and creates the session.
class Spawner : private RegistryObserver {
 public:
  // The references stay valid until the callback has been called.
  struct Request {
    const Credentials& caller;
    const std::string& owner;
    const wire::Spawn& spawn;
  };

  using Done = std::function<void(absl::StatusOr<Session*>)>;

  Spawner(const SessionContext& context, Registry& registry, Gatekeeper& gatekeeper);

  // `done` is called exactly once, perhaps before this returns. For a repeated token it gets the
  // earlier session, in whatever state that is.
  void Spawn(const Request& request, Done done);

  // Whether `uid` may make another spawn, or another request that costs as much.
  absl::Status CheckRate(uid_t uid);

 private:
  void AskGatekeeper(const Request& request, const std::shared_ptr<const std::string>& encoded_argv,
                     const Done& done);
  absl::StatusOr<Session*> CreateIfAdmitted(const Request& request, std::string_view encoded_argv,
                                            const absl::StatusOr<Grant>& grant);
  Session* FindRepeat(const Request& request) const;
  absl::StatusOr<Session*> Create(const Request& request, std::string_view encoded_argv,
                                  const Grant& grant);
  stored::Spec MakeSpec(const Request& request, const Grant& grant) const;
  void RecordDenial(const Request& request, const absl::Status& cause) const;

  void OnChange(Session& session) override;

  SessionContext context_;
  Registry& registry_;
  Gatekeeper& gatekeeper_;
  std::map<uid_t, TokenBucket> rates_;
  // Nothing is evicted for a session until its exec has worked.
  std::map<const Session*, Quotas> starting_;
  std::unique_ptr<Subscription> subscription_;
};

}  // namespace ptyd
