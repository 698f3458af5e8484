#include "supervisor/core/leases.h"

#include <algorithm>

#include "proto/limits.h"

namespace ptyd {

class Leases::Holder : public Subscription {
 public:
  Holder(Leases& leases, Key key) : leases_(leases), key_(std::move(key)) {
    if (++leases_.holders_[key_] == 1) leases_.ChangeHolders(key_, true);
  }
  ~Holder() override {
    if (--leases_.holders_[key_] > 0) return;
    leases_.holders_.erase(key_);
    leases_.ChangeHolders(key_, false);
  }

 private:
  Leases& leases_;
  Key key_;
};

Leases::Leases(Loop& loop, Registry& registry)
    : loop_(loop), registry_(registry), subscription_(registry.Observe(*this)) {}

std::unique_ptr<Subscription> Leases::Hold(uid_t uid, const std::string& token) {
  return std::make_unique<Holder>(*this, Key{uid, token});
}

void Leases::OnAdded(Session& session, bool recovered) {
  if (!session.status().has_lease()) return;
  if (holders_.contains({session.spec().uid(), session.status().lease().token()})) return;
  StartGrace(session, recovered ? kReconnectGrace : Duration::zero());
}

void Leases::ChangeHolders(const Key& key, bool held) {
  for (Session* session : registry_.Select({key.first})) {
    if (session->status().lease().token() != key.second) continue;
    if (held) {
      expiries_.erase(session);
    } else {
      StartGrace(*session, Duration::zero());
    }
  }
}

void Leases::StartGrace(Session& session, Duration at_least) {
  const Duration grace = std::chrono::milliseconds(session.status().lease().grace_ms());
  expiries_[&session] = loop_.After(std::max(grace, at_least), [&session] {
    wire::Stopper stopper;
    stopper.set_kind(wire::Stopper::LEASE);
    stopper.set_uid(session.spec().uid());
    if (session.status().has_lease()) session.Remove(stopper);
  });
}

}  // namespace ptyd
