#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "base/socket.h"
#include "base/status.h"
#include "supervisor/daemon/session/registry.h"
#include "supervisor/daemon/session/sandbox/keeper_channel.h"

namespace ptyd {

// The sandboxes that several sessions can share.
//
// Each is a session whose command is ptyd-keeper, and which has the sandbox's name. That gives it a
// unit, a place in the quotas, a log, a result, and survival of a restart. This class adds only
// what ties the keeper to the sessions in its sandbox:
//
//   - A spawn waits until the keeper has made the sandbox.
//   - When the keeper stops, for whatever reason, its sessions are stopped.
//   - A named sandbox is removed when it has been empty for its idle time.
//   - One without a name stops when its first session ends, and is removed with that session.
class Sandboxes : private RegistryObserver {
 public:
  // Given the keeper, which is running.
  using OnMade = std::function<void(absl::StatusOr<Session*>)>;
  // Takes on a client of an inner socket. False if it should wait for the next daemon.
  using Serve = std::function<bool(UniqueFd, Credentials)>;

  Sandboxes(FdStore& fd_store, Registry& registry);

  // Once all sessions are recovered. It takes the keepers' channels out of `stored`.
  void Resume(std::map<std::string, UniqueFd>& stored);
  void ServeClientsWith(Serve serve) { serve_ = std::move(serve); }

  // The keeper of the sandbox in which this spawn would run, or null if there is none yet.
  Session* FindKeeper(const Credentials& caller, const std::string& owner,
                      const wire::Spawn& spawn) const;
  // Gives `spawn` the name and profile of that sandbox, or refuses it for naming others.
  absl::Status Bind(const Credentials& caller, const std::string& owner, wire::Spawn& spawn) const;

  // Gives the kSandboxFd for a session that is about to start: a keeper, or one in a sandbox.
  absl::StatusOr<UniqueFd> Connect(const Session& session);
  // For a session that Connect was called for, and that then could not start.
  void Abandon(const Session& session);
  // `done` is called once, perhaps before this returns.
  void WhenMade(const Session& keeper, OnMade done);

  [[nodiscard]] std::unique_ptr<Subscription> Ask(const Session& keeper, uid_t asker,
                                                  const wire::SandboxQuery& query,
                                                  KeeperChannel::Done done);

 private:
  struct Sandbox {
    // Null before it is added, and after it is removed.
    Session* keeper = nullptr;
    std::shared_ptr<KeeperChannel> channel;
    // Finished ones too.
    std::set<Session*> sessions;
    std::vector<OnMade> waiting;
    std::unique_ptr<Subscription> idle_timer;
  };

  Sandbox& SandboxOf(const Session& session);
  void OnAdded(Session& session, bool recovered) override;
  void OnChange(Session& session) override;
  void OnRemoved(Session& session) override;
  static void Review(Sandbox& sandbox);
  static void EndIfUnused(Sandbox& sandbox);
  void OnClient(const std::string& id);

  FdStore& fd_store_;
  Registry& registry_;
  Serve serve_;
  // By the keeper's id.
  std::map<std::string, Sandbox> sandboxes_;
  std::unique_ptr<Subscription> subscription_;
};

}  // namespace ptyd
