#include "client/lib/monitoring.h"

namespace ptyd::client {
namespace {

// Counts of a later daemon's states and results are left out.
template <typename Enum, typename Counts>
std::map<Enum, uint64_t> DecodeCounts(const Counts& counts, int known) {
  std::map<Enum, uint64_t> decoded;
  for (int i = 0; i < counts.size() && i < known; ++i) decoded[static_cast<Enum>(i)] = counts[i];
  return decoded;
}

std::vector<Metrics::Quota> DecodeQuotas(
    const google::protobuf::RepeatedPtrField<wire::Metrics::Quota>& quotas) {
  std::vector<Metrics::Quota> decoded;
  for (const auto& quota : quotas) decoded.push_back({quota.name(), quota.used(), quota.limit()});
  return decoded;
}

Metrics::User DecodeUser(const wire::Metrics::User& user) {
  Metrics::User decoded{.uid = user.uid(),
                        .denials = user.denials(),
                        .rate_refusals = user.rate_refusals(),
                        .gaps = user.gaps(),
                        .gap_bytes = user.gap_bytes(),
                        .quotas = DecodeQuotas(user.quotas())};
  for (const wire::Metrics::Profile& profile : user.profiles()) {
    decoded.profiles.push_back(
        {profile.name(), DecodeCounts<SessionState>(profile.states(), wire::State_ARRAYSIZE),
         profile.spawns(),
         DecodeCounts<Outcome::Result>(profile.results(), wire::Outcome::Result_ARRAYSIZE)});
  }
  return decoded;
}

}  // namespace

wire::History Encode(const HistoryQuery& query) {
  wire::History history;
  history.set_limit(query.limit);
  if (query.since) history.set_since_us(query.since->time_since_epoch().count());
  if (query.until) history.set_until_us(query.until->time_since_epoch().count());
  if (query.uid) history.set_uid(*query.uid);
  history.set_denials_only(query.denials_only);
  history.set_commands(query.commands);
  return history;
}

Metrics Decode(const wire::Metrics& metrics) {
  using std::chrono::microseconds;
  Metrics decoded{.started_at = WallTime(microseconds(metrics.started_at_us())),
                  .host_quotas = DecodeQuotas(metrics.host_quotas()),
                  .loop_stalls = metrics.loop_stalls(),
                  .loop_stall_time = microseconds(metrics.loop_stall_us())};
  for (const wire::Metrics::User& user : metrics.users()) decoded.users.push_back(DecodeUser(user));
  return decoded;
}

}  // namespace ptyd::client
