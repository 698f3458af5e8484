#include "supervisor/daemon/session/leases.h"

#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "proto/limits.h"
#include "supervisor/daemon/loop/fd_reserve.h"

namespace ptyd {
namespace {

// Nearly every token has one.
constexpr size_t kMaxRememberedHolders = 8;

}  // namespace

class Leases::ConnectionHold : public Subscription {
 public:
  ConnectionHold(Leases& leases, Key key, pid_t process)
      : leases_(leases), key_(std::move(key)), process_(process) {
    Lease& lease = leases_.leases_[key_];
    lease.connected.insert(process_);
    lease.disconnected.erase(process_);
    leases_.OnHoldersChanged(key_);
  }

  ~ConnectionHold() override {
    std::multiset<pid_t>& connected = leases_.leases_.at(key_).connected;
    connected.erase(connected.find(process_));
    leases_.OnHoldersChanged(key_);
  }

 private:
  Leases& leases_;
  Key key_;
  pid_t process_;
};

Leases::Leases(Shares& shares, Registry& registry)
    : shares_(shares), subscription_(registry.Observe(*this)) {}

std::unique_ptr<Subscription> Leases::Hold(uid_t uid, const std::string& token, pid_t process) {
  return std::make_unique<ConnectionHold>(*this, Key{uid, token}, process);
}

void Leases::HoldWhileAlive(uid_t uid, const std::string& token, pid_t process) {
  if (!HasSessions(uid, token)) return;
  WatchProcess({uid, token}, process);
  OnHoldersChanged({uid, token});
}

bool Leases::HasSessions(uid_t uid, const std::string& token) const {
  const auto found = leases_.find({uid, token});
  return found != leases_.end() && !found->second.sessions.empty();
}

void Leases::OnAdded(Session& session, bool recovered) {
  if (!session.status().has_lease()) return;
  const Key& key = keys_[&session] = {session.spec().uid(), session.status().lease().token()};
  // If a holder died while no daemon ran and its pid was reused, the session merely lives longer.
  for (const pid_t process : session.status().lease_holders()) WatchProcess(key, process);
  Lease& lease = leases_[key];
  lease.sessions[&session] =
      lease.held() ? nullptr : StartGrace(session, recovered ? kReconnectGrace : Duration::zero());
  StoreHolders(lease, session);
}

void Leases::OnRemoved(Session& session) {
  const auto key = keys_.extract(&session);
  if (key.empty()) return;
  Lease& lease = leases_.at(key.mapped());
  lease.sessions.erase(&session);
  if (lease.sessions.empty() && lease.connected.empty()) leases_.erase(key.mapped());
}

// A process that cannot be watched holds nothing, and has the grace time to connect again.
void Leases::WatchProcess(const Key& key, pid_t process) {
  std::map<pid_t, ProcessWatch>& watched = leases_[key].disconnected;
  if (watched.contains(process) || watched.size() == kMaxRememberedHolders) return;
  UniqueFd pidfd(static_cast<int>(syscall(SYS_pidfd_open, process, 0)));
  if (!pidfd || !CheckFdReserve(pidfd.get()).ok()) return;
  auto watch = shares_.Of(key.first).Watch(pidfd.get(), EPOLLIN, [this, key, process](uint32_t) {
    leases_.at(key).disconnected.erase(process);
    OnHoldersChanged(key);
  });
  if (watch.ok()) watched[process] = {std::move(pidfd), *std::move(watch)};
}

void Leases::OnHoldersChanged(const Key& key) {
  Lease& lease = leases_.at(key);
  if (lease.sessions.empty()) {
    if (lease.connected.empty()) leases_.erase(key);
    return;
  }
  for (auto& [session, grace] : lease.sessions) {
    if (lease.held()) grace.reset();
    if (!lease.held() && !grace) grace = StartGrace(*session, Duration::zero());
  }
  // From a timer, which does not fire when connections close only because the daemon is exiting.
  lease.store_timer = shares_.Of(key.first).After(Duration::zero(), [&lease] {
    for (const auto& [session, grace] : lease.sessions) StoreHolders(lease, *session);
  });
}

void Leases::StoreHolders(const Lease& lease, Session& session) {
  std::set<pid_t> holders;
  for (const auto& [process, watch] : lease.disconnected) holders.insert(process);
  for (auto next = lease.connected.upper_bound(0);
       next != lease.connected.end() && holders.size() < kMaxRememberedHolders;
       next = lease.connected.upper_bound(*next)) {
    holders.insert(*next);
  }
  session.StoreLeaseHolders(holders);
}

std::unique_ptr<Subscription> Leases::StartGrace(Session& session, Duration at_least) {
  const Duration grace = std::chrono::milliseconds(session.status().lease().grace_ms());
  return session.share().After(std::max(grace, at_least), [&session] {
    wire::Stopper stopper;
    stopper.set_kind(wire::Stopper::LEASE);
    stopper.set_uid(session.spec().uid());
    if (session.status().has_lease()) session.Remove(stopper);
  });
}

}  // namespace ptyd
