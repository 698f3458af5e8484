#include "supervisor/daemon/session/quotas.h"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "proto/errors.h"

namespace ptyd {
namespace {

struct Quota {
  const char* name;
  Scope scope;
  size_t limit;
  // If set, only the sessions that were started from inside a sandbox, or only the others.
  std::optional<bool> from_inside;

  std::vector<Session*> Members(const Registry& registry) const {
    std::vector<Session*> members = registry.Select(scope);
    std::erase_if(members, [this](const Session* session) {
      return from_inside && *from_inside != session->spec().from_inside();
    });
    return members;
  }
};

// Narrowest first, so that a user's own sessions make way before anybody else's do.
std::vector<Quota> QuotasFor(const Asker& asker, const Quotas& quotas) {
  std::vector<Quota> applicable;
  if (!asker.sandbox_id.empty()) {
    applicable.push_back({"sandbox", {.sandbox_id = asker.sandbox_id}, quotas.per_owner, true});
  } else if (!asker.owner.empty()) {
    applicable.push_back({"owner", {asker.uid, asker.owner}, quotas.per_owner, false});
  }
  applicable.push_back({"user", {asker.uid}, quotas.per_uid});
  applicable.push_back({"host", {}, quotas.per_host});
  return applicable;
}

TimePoint ExitTime(const Session* session) {
  return TimePoint(Duration(session->status().exited_at_monotonic_us()));
}

std::vector<Session*> InEvictionOrder(std::vector<Session*> sessions) {
  std::erase_if(sessions, std::not_fn(IsEvictable));
  std::ranges::stable_sort(sessions, {}, ExitTime);
  return sessions;
}

}  // namespace

bool IsEvictable(const Session* session) {
  return session->exited() && !session->status().lease().lossless();
}

absl::Status CheckQuotas(const Registry& registry, const Asker& asker, const Quotas& quotas,
                         size_t more) {
  for (const Quota& quota : QuotasFor(asker, quotas)) {
    if (registry.CountOf(quota.scope.uid) + more <= quota.limit) continue;
    const auto live = std::ranges::count_if(quota.Members(registry), std::not_fn(IsEvictable));
    if (static_cast<size_t>(live) + more > quota.limit) {
      return MakeError(
          wire::Error::LIMIT_REACHED,
          absl::StrCat("PTY session limit reached: the quota per ", quota.name, " is ", quota.limit,
                       more > 1 ? ", and a new sandbox counts as one" : ""));
    }
  }
  return absl::OkStatus();
}

void EvictForQuotas(const Registry& registry, const Session& added, const Quotas& quotas,
                    size_t most_sessions) {
  Quotas to_keep = quotas;
  to_keep.per_host = std::min(std::max(quotas.per_host, quotas.kept_per_host), most_sessions);
  const stored::Spec& spec = added.spec();
  const Asker asker{spec.uid(), spec.owner(), spec.from_inside() ? spec.sandbox_id() : ""};
  for (const Quota& quota : QuotasFor(asker, to_keep)) {
    if (registry.CountOf(quota.scope.uid) <= quota.limit) continue;
    const std::vector<Session*> kept = quota.Members(registry);
    if (kept.size() <= quota.limit) continue;
    std::vector<Session*> evicted = InEvictionOrder(kept);
    evicted.resize(std::min(evicted.size(), kept.size() - quota.limit));
    for (Session* session : evicted) session->Remove({});
  }
}

RetentionTimer::RetentionTimer(Loop& loop, Registry& registry, const Retention& retention)
    : loop_(loop),
      registry_(registry),
      retention_(retention),
      subscription_(registry.Observe(*this)) {}

void RetentionTimer::SetRetention(const Retention& retention) {
  retention_ = retention;
  ApplyAfter(Duration::zero());
}

void RetentionTimer::OnChange(Session& session) {
  if (!IsEvictable(&session) || IsForgotten(session)) return;
  if (finished_.try_emplace(&session).second) ApplyAfter(Duration::zero());
}

void RetentionTimer::ApplyAfter(Duration delay) {
  timer_ = loop_.After(delay, [this] { Apply(); });
}

void RetentionTimer::Apply() {
  const std::vector<Session*> finished = InEvictionOrder(registry_.Select({}));
  std::map<uid_t, size_t> kept;
  std::optional<Duration> next_expiry;
  for (auto newest = finished.rbegin(); newest != finished.rend(); ++newest) {
    Session& session = **newest;
    const Duration left = ExitTime(&session) + retention_.time - loop_.Now();
    if (left > Duration::zero() && ++kept[session.spec().uid()] <= retention_.count) {
      next_expiry = left;
    } else {
      finished_[&session] = session.share().After({}, [&session] { session.Remove({}); });
    }
  }
  if (next_expiry) ApplyAfter(*next_expiry);
}

}  // namespace ptyd
