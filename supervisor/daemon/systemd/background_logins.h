#pragma once

#include <sys/types.h>

#include <map>
#include <memory>
#include <set>

#include "supervisor/daemon/loop/loop.h"
#include "supervisor/daemon/session/registry.h"
#include "supervisor/daemon/systemd/dbus/bus.h"

namespace ptyd {

// logind stops a user's manager, and deletes their runtime directory, soon after their last login.
// A session is no login. So while a user has live sessions, this runs ptyd-login@UID.service, which
// is one. The unit goes on through a restart of the daemon.
//
// It only keeps a manager, and never starts one. A manager runs what the user's home tells it to,
// which would be a way around the policy for an account that cannot log in.
class BackgroundLogins : private RegistryObserver {
 public:
  // Before sessions are recovered. SetEnabled follows once they are.
  BackgroundLogins(Bus& bus, Registry& registry);

  // Also stops the units that nobody needs, such as an earlier daemon's.
  void SetEnabled(bool enabled);

 private:
  struct User {
    std::set<const Session*> live;
    std::unique_ptr<Subscription> start_timer;
    // The unit may be running.
    bool started = false;
  };

  void OnAdded(Session& session, bool recovered) override;
  void OnChange(Session& session) override;
  void Start(uid_t uid, User& user);
  void Stop(uid_t uid);

  Bus& bus_;
  bool enabled_ = false;
  // Those who have a live session.
  std::map<uid_t, User> users_;
  std::unique_ptr<Subscription> subscription_;
};

}  // namespace ptyd
