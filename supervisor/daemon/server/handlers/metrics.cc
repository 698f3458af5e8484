// The `metrics` request. The daemon only counts, and the client formats.

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "proto/errors.h"
#include "supervisor/daemon/server/handlers/handlers.h"
#include "supervisor/daemon/session/quotas.h"

namespace ptyd {
namespace {

struct KeptSessions {
  // By profile.
  std::map<std::string, std::array<uint64_t, wire::State_ARRAYSIZE>> states;
  uint64_t against_quota = 0;
};

void SetQuota(wire::Metrics::Quota& quota, const char* name, uint64_t used, uint64_t limit) {
  quota.set_name(name);
  quota.set_used(used);
  quota.set_limit(limit);
}

void AddProfiles(const Tally& tally, KeptSessions& kept, wire::Metrics::User& user) {
  // A profile can have kept sessions and no events, or the reverse.
  std::map<std::string, Tally::Profile> events = tally.profiles;
  for (const auto& [name, states] : kept.states) events.try_emplace(name);
  for (const auto& [name, counted] : events) {
    wire::Metrics::Profile& profile = *user.add_profiles();
    profile.set_name(name);
    profile.mutable_states()->Assign(kept.states[name].begin(), kept.states[name].end());
    profile.set_spawns(counted.spawns);
    profile.mutable_results()->Assign(counted.results.begin(), counted.results.end());
  }
}

void AddUser(const Share& share, KeptSessions& kept, const Quotas& quotas,
             wire::Metrics::User& user) {
  AddProfiles(share.tally, kept, user);
  user.set_denials(share.tally.denials);
  user.set_rate_refusals(share.tally.rate_refusals);
  user.set_gaps(share.tally.gaps);
  user.set_gap_bytes(share.tally.gap_bytes);
  SetQuota(*user.add_quotas(), "sessions", kept.against_quota, quotas.per_uid);
  const std::pair<const char*, const Allowance*> allowances[] = {
      {"buffered_bytes", &share.memory},
      {"screen_cells", &share.screen_cells},
      {"recording_backlog_bytes", &share.recording_backlog},
      {"open_requests", &share.open_requests}};
  for (const auto& [name, allowance] : allowances)
    SetQuota(*user.add_quotas(), name, allowance->used(), allowance->limit());
}

}  // namespace

void HandleMetrics(const RequestContext& context) {
  if (!context.scope.owner.empty()) {
    return context.call->Finish(
        MakeError(wire::Error::BAD_REQUEST, "metrics are kept by user, and not by owner"));
  }
  const Services& services = context.services;
  std::map<uid_t, KeptSessions> kept;
  uint64_t against_host_quota = 0;
  for (const Session* session : services.registry.Select({context.scope.uid})) {
    KeptSessions& users = kept[session->spec().uid()];
    if (!session->is_keeper())
      ++users.states[session->spec().profile()].at(session->status().state());
    if (IsEvictable(session)) continue;
    ++users.against_quota;
    ++against_host_quota;
  }

  wire::Metrics metrics;
  const Quotas& quotas = services.gatekeeper.host_rules().quotas;
  for (const auto& [uid, share] : services.shares.all()) {
    if (context.scope.uid.value_or(uid) != uid) continue;
    wire::Metrics::User& user = *metrics.add_users();
    user.set_uid(uid);
    AddUser(share, kept[uid], quotas, user);
  }
  if (!context.scope.uid)
    SetQuota(*metrics.add_host_quotas(), "sessions", against_host_quota, quotas.per_host);
  metrics.set_started_at_us(services.loop_figures.started_at_us);
  metrics.set_loop_stalls(services.loop_figures.stalls);
  metrics.set_loop_stall_us(static_cast<uint64_t>(services.loop_figures.stall_time.count()));
  context.call->Finish<wire::Metrics>(std::move(metrics), &wire::Reply::mutable_metrics);
}

}  // namespace ptyd
