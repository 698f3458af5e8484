#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "base/socket.h"
#include "base/status.h"
#include "supervisor/daemon/loop/token_bucket.h"
#include "supervisor/daemon/session/command_files.h"
#include "supervisor/daemon/session/interfaces/gatekeeper.h"
#include "supervisor/daemon/session/registry.h"
#include "supervisor/daemon/session/sandbox/sandboxes.h"

namespace ptyd {

// Turns a spawn request into a starting session, or refuses it and leaves nothing behind. In order,
// it validates the request, looks for an earlier one with the same token, applies the spawn rate,
// asks the Gatekeeper, stores the command, waits for the shared sandbox if there is one, checks the
// quotas, and creates the session.
class Spawner : private RegistryObserver {
 public:
  // The references stay valid until the callback has been called.
  struct Request {
    const Credentials& caller;
    const std::string& owner;
    const wire::Spawn& spawn;
  };

  using Done = std::function<void(absl::StatusOr<Session*>)>;

  Spawner(const SessionContext& context, Registry& registry, Sandboxes& sandboxes,
          Gatekeeper& gatekeeper);

  // `done` is called exactly once, perhaps before this returns. For a repeated token it gets the
  // earlier session, in whatever state that is.
  void Spawn(const Request& request, Done done);

  // Whether `uid` may make another spawn, or another request that costs as much.
  absl::Status CheckRate(uid_t uid);

 private:
  // A spawn that the policy allows.
  struct Admitted {
    Grant grant;
    CommandFiles files;
  };

  void AskGatekeeper(const Request& request, const Done& done);
  void MakeFiles(const Request& request, const std::shared_ptr<Admitted>& admitted,
                 const Done& done);
  void OnFilesMade(const Request& request, const std::shared_ptr<Admitted>& admitted,
                   const Done& done);
  absl::StatusOr<Session*> FindOrStartKeeper(const Request& request, const Grant& grant);
  // `keeper` is null outside a shared sandbox.
  absl::StatusOr<Session*> CreateWithinQuotas(const Request& request, Admitted& admitted,
                                              const Session* keeper);
  Session* FindRepeat(const Request& request) const;
  absl::Status CheckNameIsFree(const Request& request) const;
  absl::StatusOr<Session*> Create(const wire::Spawn& spawn, const stored::Spec& spec,
                                  CommandFiles files, const Grant& grant);
  stored::Spec MakeSpec(const Request& request, const Grant& grant) const;
  // Records the denial, and gives the error for the client.
  absl::Status Deny(const Request& request, const absl::Status& cause) const;

  void OnChange(Session& session) override;

  SessionContext context_;
  Registry& registry_;
  Sandboxes& sandboxes_;
  Gatekeeper& gatekeeper_;
  std::map<uid_t, TokenBucket> rates_;
  // Nothing is evicted for a session until its exec has worked.
  std::map<const Session*, Quotas> starting_;
  std::unique_ptr<Subscription> subscription_;
};

}  // namespace ptyd
