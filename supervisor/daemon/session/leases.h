#pragma once

#include <sys/types.h>

#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>

#include "base/unique_fd.h"
#include "supervisor/daemon/loop/share.h"
#include "supervisor/daemon/session/registry.h"

namespace ptyd {

// Ties sessions to the lives of their clients: a leased session is removed once nobody has held its
// token for its grace time.
//
// A connection holds a token until it closes. But a client that is blocked or stopped cannot
// connect again, so when it is the daemon that ends a connection, as by restarting, the client's
// process goes on holding the token: until it exits, or holds the token on a new connection.
class Leases : private RegistryObserver {
 public:
  Leases(Shares& shares, Registry& registry);

  // For a connection that `process` made. The token is held while the result lives, which is no
  // longer than this object does.
  [[nodiscard]] std::unique_ptr<Subscription> Hold(uid_t uid, const std::string& token,
                                                   pid_t process = 0);

  // For a process whose connection the daemon is ending.
  void HoldWhileAlive(uid_t uid, const std::string& token, pid_t process);

  bool HasSessions(uid_t uid, const std::string& token) const;

 private:
  class ConnectionHold;
  using Key = std::pair<uid_t, std::string>;

  struct ProcessWatch {
    UniqueFd pidfd;
    std::unique_ptr<FdWatch> watch;
  };

  struct Lease {
    bool held() const { return !connected.empty() || !disconnected.empty(); }

    // Its holders' processes, the first with one entry for each connection.
    std::multiset<pid_t> connected;
    std::map<pid_t, ProcessWatch> disconnected;
    // Each with the timer of its grace, while that runs.
    std::map<Session*, std::unique_ptr<Subscription>> sessions;
    std::unique_ptr<Subscription> store_timer;
  };

  void OnAdded(Session& session, bool recovered) override;
  void OnRemoved(Session& session) override;
  void WatchProcess(const Key& key, pid_t process);
  void OnHoldersChanged(const Key& key);
  static void StoreHolders(const Lease& lease, Session& session);
  static std::unique_ptr<Subscription> StartGrace(Session& session, Duration at_least);

  Shares& shares_;
  std::map<Key, Lease> leases_;
  // A session that drops its lease forgets its token.
  std::map<const Session*, Key> keys_;
  std::unique_ptr<Subscription> subscription_;
};

}  // namespace ptyd
