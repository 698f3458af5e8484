#pragma once

#include <sys/types.h>

#include <map>
#include <memory>
#include <string>

#include "base/status.h"
#include "supervisor/daemon/session/interfaces/gatekeeper.h"
#include "supervisor/daemon/session/registry.h"

// How many sessions are kept, and for how long. Only finished ones are ever evicted, the one that
// ended first going first, and never one whose lossless reader may still need its output.
namespace ptyd {

// systemd passes the stored descriptors' names in one environment variable, which has room for no
// more.
inline constexpr size_t kMaxStoredFds = 8192;

// Whose quotas a session counts against.
struct Asker {
  uid_t uid;
  std::string owner;
  // Set if it asks from inside this sandbox. There it could name any owner and evict that owner's
  // results, so the sandbox takes the owner's place.
  std::string sandbox_id;
};

// It would make way for a new session, so it takes up no quota.
bool IsEvictable(const Session* session);

// Whether `more` sessions fit, if all that can be evicted were.
absl::Status CheckQuotas(const Registry& registry, const Asker& asker, const Quotas& quotas,
                         size_t more = 1);

// After `added` has started, evicts until the quotas hold again and the host has no more than
// `most_sessions`.
void EvictForQuotas(const Registry& registry, const Session& added, const Quotas& quotas,
                    size_t most_sessions);

// Applies the policy's retention time and count.
class RetentionTimer : private RegistryObserver {
 public:
  RetentionTimer(Loop& loop, Registry& registry, const Retention& retention);

  void SetRetention(const Retention& retention);

 private:
  void OnAdded(Session& session, bool /*recovered*/) override { OnChange(session); }
  void OnChange(Session& session) override;
  void OnRemoved(Session& session) override { finished_.erase(&session); }
  void ApplyAfter(Duration delay);
  void Apply();

  Loop& loop_;
  Registry& registry_;
  Retention retention_;
  // Each with the timer that removes it in its owner's time, once that is due.
  std::map<const Session*, std::unique_ptr<Subscription>> finished_;
  std::unique_ptr<Subscription> subscription_;
  std::unique_ptr<Subscription> timer_;
};

}  // namespace ptyd
