#include "client/cli/prometheus.h"

#include <chrono>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "client/command_line/print.h"
#include "client/command_line/values.h"

namespace ptyd::cli {
namespace {

// The samples of one metric, which the format wants together.
class MetricFamily {
 public:
  MetricFamily(std::string_view name, const char* help)
      : name_(absl::StrCat("ptyd_", ToAbsl(name))), help_(help) {}

  void Add(const std::string& labels, const absl::AlphaNum& value) {
    absl::StrAppend(&samples_, name_, labels.empty() ? "" : "{" + labels + "}", " ", value, "\n");
  }

  std::string Text() const {
    if (samples_.empty()) return "";
    const char* type = name_.ends_with("_total") ? "counter" : "gauge";
    return absl::StrCat("# HELP ", name_, " ", help_, "\n# TYPE ", name_, " ", type, "\n",
                        samples_);
  }

 private:
  std::string name_;
  const char* help_;
  std::string samples_;
};

std::string WithLabel(const std::string& labels, const char* name, std::string_view value) {
  const std::string text = absl::StrReplaceAll(Printable(value), {{"\\", "\\\\"}, {"\"", "\\\""}});
  return absl::StrCat(labels, labels.empty() ? "" : ",", name, "=\"", text, "\"");
}

std::string SecondsText(std::chrono::microseconds time) {
  return absl::StrFormat("%.3f", std::chrono::duration<double>(time).count());
}

class Exposition {
 public:
  void AddUser(const Metrics::User& user, const Endpoint& endpoint) {
    const std::string labels = WithLabel(WithLabel("", "uid", std::to_string(user.uid)), "user",
                                         FormatUser(user.uid, endpoint));
    for (const Metrics::Profile& profile : user.profiles)
      AddProfile(profile, WithLabel(labels, "profile", profile.name));
    denials_.Add(labels, user.denials);
    rate_refusals_.Add(labels, user.rate_refusals);
    gaps_.Add(labels, user.gaps);
    gap_bytes_.Add(labels, user.gap_bytes);
    AddQuotas(user.quotas, labels, used_, limit_);
  }

  void AddHost(const Metrics& metrics) {
    AddQuotas(metrics.host_quotas, "", host_used_, host_limit_);
    stalls_.Add("", metrics.loop_stalls);
    stall_time_.Add("", SecondsText(metrics.loop_stall_time));
    start_.Add("", SecondsText(metrics.started_at.time_since_epoch()));
  }

  std::string Text() const {
    std::string text;
    for (const MetricFamily* family :
         {&sessions_, &spawns_, &results_, &denials_, &rate_refusals_, &gaps_, &gap_bytes_, &used_,
          &limit_, &host_used_, &host_limit_, &stalls_, &stall_time_, &start_}) {
      text += family->Text();
    }
    return text;
  }

 private:
  void AddProfile(const Metrics::Profile& profile, const std::string& labels) {
    for (const auto& [state, count] : profile.states)
      sessions_.Add(WithLabel(labels, "state", StateName(state)), count);
    spawns_.Add(labels, profile.spawns);
    for (const auto& [result, count] : profile.results)
      results_.Add(WithLabel(labels, "result", ResultName(result)), count);
  }

  static void AddQuotas(const std::vector<Metrics::Quota>& quotas, const std::string& labels,
                        MetricFamily& used, MetricFamily& limit) {
    for (const Metrics::Quota& quota : quotas) {
      used.Add(WithLabel(labels, "quota", quota.name), quota.used);
      limit.Add(WithLabel(labels, "quota", quota.name), quota.limit);
    }
  }

  MetricFamily sessions_{"sessions", "Sessions that are kept now."};
  MetricFamily spawns_{"spawns_total", "Commands that were started."};
  MetricFamily results_{"results_total", "Sessions that have ended."};
  MetricFamily denials_{"denials_total", "Requests that the policy, a quota or polkit denied."};
  MetricFamily rate_refusals_{"rate_refusals_total", "Requests that came faster than allowed."};
  MetricFamily gaps_{"gaps_total", "Times that a reader was told of missing output."};
  MetricFamily gap_bytes_{"gap_bytes_total", "The bytes in those gaps."};
  MetricFamily used_{"quota_used", "What a user holds of a quota."};
  MetricFamily limit_{"quota_limit", "The most that a user may hold."};
  MetricFamily host_used_{"host_quota_used", "What all users together hold of a quota."};
  MetricFamily host_limit_{"host_quota_limit", "The most that all users together may hold."};
  MetricFamily stalls_{"loop_stalls_total", "Steps of the daemon's loop that took over 50 ms."};
  MetricFamily stall_time_{"loop_stall_seconds_total", "The time in those steps."};
  MetricFamily start_{"start_time_seconds", "When the daemon started, and its counters were 0."};
};

}  // namespace

std::string PrometheusText(const Metrics& metrics, const Endpoint& endpoint) {
  Exposition exposition;
  for (const Metrics::User& user : metrics.users) exposition.AddUser(user, endpoint);
  exposition.AddHost(metrics);
  return exposition.Text();
}

}  // namespace ptyd::cli
