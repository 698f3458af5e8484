#pragma once

#include <sys/types.h>

#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "supervisor/core/registry.h"

namespace ptyd {

// Removes each leased session whose token nobody has held for its grace time.
class Leases : private RegistryObserver {
 public:
  Leases(Loop& loop, Registry& registry);

  // The token is held while the result lives, which is no longer than this object does.
  [[nodiscard]] std::unique_ptr<Subscription> Hold(uid_t uid, const std::string& token);

 private:
  class Holder;
  using Key = std::pair<uid_t, std::string>;

  void OnAdded(Session& session, bool recovered) override;
  void OnRemoved(Session& session) override { expiries_.erase(&session); }
  void ChangeHolders(const Key& key, bool held);
  void StartGrace(Session& session, Duration at_least);

  Loop& loop_;
  Registry& registry_;
  std::map<Key, size_t> holders_;
  std::map<Session*, std::unique_ptr<Subscription>> expiries_;
  std::unique_ptr<Subscription> subscription_;
};

}  // namespace ptyd
