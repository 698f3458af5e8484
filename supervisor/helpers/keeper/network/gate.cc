#include "supervisor/helpers/keeper/network/gate.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/units.h"

namespace ptyd::network {
namespace {

constexpr size_t kMaxRequests = 16;
constexpr size_t kMaxAnswers = 256;

Reason ReasonOfPolicy(const HostVerdict& verdict) {
  if (verdict.entry.empty()) return {verdict.key, "the policy does not list it"};
  return {verdict.key + ":" + verdict.entry,
          verdict.kind == HostVerdict::kAllow ? "the policy allows it" : "the policy denies it"};
}

}  // namespace

Gate::Gate(helper::EventLoop& loop, const NetworkRules& rules, Decisions& decisions,
           Settled settled)
    : loop_(loop),
      list_(rules),
      patience_(rules.ask_timeout_ms),
      decisions_(decisions),
      settled_(std::move(settled)) {}

Gate::Ruling Gate::Judge(const Destination& destination) const {
  const HostVerdict verdict = list_.Judge(destination);
  const auto answer = std::ranges::find(answers_, destination, &GivenAnswer::destination);
  if (verdict.kind != HostVerdict::kAsk || answer == answers_.end())
    return {verdict.kind, ReasonOfPolicy(verdict)};
  if (answer->allow) return {HostVerdict::kAllow, {"answer", "a person allowed it"}};
  return {HostVerdict::kDeny, {"answer", "a person denied it", /*answerable=*/true}};
}

bool Gate::Ask(const Destination& destination) {
  if (std::ranges::count(requests_, destination, &Request::destination) > 0) return true;
  if (requests_.size() == kMaxRequests) return false;
  const std::string time = FormatDuration(patience_);
  auto timer = loop_.After(patience_, [this, destination, time] {
    Settle(destination, {HostVerdict::kDeny,
                         {"unanswered", "nobody answered within " + time, /*answerable=*/true}});
  });
  requests_.push_back({destination, UnixMicrosNow(), std::move(timer)});
  decisions_.Note("waiting", destination, {"unlisted", "for a person's answer, up to " + time});
  return true;
}

std::vector<Destination> Gate::Meant(const Destination& named) const {
  if (named.port != 0) return {named};
  wire::Reach known;
  Describe(known);
  decisions_.Describe(known);
  std::set<uint32_t> ports = {kHttpPort, kHttpsPort};
  const auto add_ports = [&](const auto& entries) {
    for (const auto& entry : entries) {
      if (entry.host() == named.host && entry.port() != 0) ports.insert(entry.port());
    }
  };
  add_ports(known.requests());
  add_ports(known.answers());
  add_ports(known.refusals());
  std::vector<Destination> meant;
  for (const uint32_t port : ports) meant.push_back({named.host, static_cast<uint16_t>(port)});
  return meant;
}

absl::Status Gate::Answer(const std::string& host, bool allow, uid_t uid) {
  const std::optional<Destination> named = ParseDestination(host);
  if (!named) {
    return absl::InvalidArgumentError(
        absl::StrCat("\"", Printable(host, kMaxHostNameBytes), "\" ", WhyNoDestination(host)));
  }
  std::vector<Destination> open = Meant(*named);
  const Reason policy = ReasonOfPolicy(list_.Judge(open.front()));
  std::erase_if(open,
                [this](const auto& one) { return list_.Judge(one).kind != HostVerdict::kAsk; });
  if (open.empty()) {
    return absl::FailedPreconditionError(
        absl::StrCat("no answer can change what happens to ", named->ToString(), ": ", policy.text,
                     " (", policy.rule == "unlisted" ? "unlisted = \"deny\"" : policy.rule, ")"));
  }
  const auto replaced = [&open](const GivenAnswer& old) {
    return std::ranges::count(open, old.destination) > 0;
  };
  if (answers_.size() - std::ranges::count_if(answers_, replaced) + open.size() > kMaxAnswers)
    return absl::ResourceExhaustedError(absl::StrCat("a sandbox keeps ", kMaxAnswers, " answers"));
  std::erase_if(answers_, replaced);
  for (const Destination& destination : open) {
    answers_.push_back({destination, allow, uid});
    decisions_.NoteAnswer(destination, allow, uid);
    Settle(destination, Judge(destination));
  }
  return absl::OkStatus();
}

void Gate::Settle(const Destination& destination, const Ruling& ruling) {
  requests_.remove_if([&](const Request& request) { return request.destination == destination; });
  settled_(destination, ruling);
}

void Gate::Describe(wire::Reach& reach) const {
  for (const Request& request : requests_) {
    wire::Reach::Request& described = *reach.add_requests();
    described.set_host(request.destination.host);
    described.set_port(request.destination.port);
    described.set_since_us(request.since_us);
    described.set_expires_us(request.since_us + Duration(patience_).count());
  }
  for (const GivenAnswer& answer : answers_) {
    wire::Reach::Answer& described = *reach.add_answers();
    described.set_host(answer.destination.host);
    described.set_port(answer.destination.port);
    described.set_allow(answer.allow);
    described.set_uid(answer.uid);
  }
}

}  // namespace ptyd::network
