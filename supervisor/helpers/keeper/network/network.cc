#include "supervisor/helpers/keeper/network/network.h"

#include <algorithm>
#include <utility>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "supervisor/helpers/keeper/network/catch_all.h"
#include "supervisor/helpers/launch/report.h"

namespace ptyd::network {
namespace {

constexpr uint16_t kDnsPort = 53;
// A burst of look-ups must not overflow it: a resolver asks again only after seconds.
constexpr int kQueryBufferBytes = 1 << 20;
constexpr size_t kMaxPublishedPorts = 16;
constexpr char kNetworkIsClosed[] = "the sandbox's network is closed, since its relay has died";

// Otherwise no name gets an address, and the kernel need not have nftables.
bool ReachesNames(const NetworkRules& rules) { return !rules.hosts.empty() || rules.ask; }

void RequireNetwork(const absl::Status& status) {
  if (status.ok()) return;
  FailLaunch(LaunchReport::kCannotConfine, 0,
             absl::StrCat("the sandbox's network cannot ", status.message()));
}

// What each list may take of a sandbox's status, which must fit one message.
constexpr size_t kMaxDescribedBytes = 4 * 1024;

// Drops the oldest entries that are over that.
void TrimToFit(auto& entries) {
  size_t bytes = 0;
  int first = entries.size();
  while (first > 0 && (bytes += entries[first - 1].ByteSizeLong()) <= kMaxDescribedBytes) --first;
  entries.DeleteSubrange(0, first);
}

void DescribeList(const std::vector<std::string>& entries,
                  google::protobuf::RepeatedPtrField<std::string>& described) {
  size_t bytes = 0;
  for (const std::string& entry : entries) {
    if ((bytes += entry.size()) > kMaxDescribedBytes) {
      return described.Add(absl::StrCat("and ", entries.size() - described.size(), " more"));
    }
    *described.Add() = entry;
  }
}

}  // namespace

void TryOut(const NetworkRules& rules, int init) {
  if (ReachesNames(rules)) RequireNetwork(ListenForAllNames(Side::Inside(init)).status());
}

Network::Network(helper::EventLoop& loop, SandboxLog& log, const NetworkRules& rules,
                 std::string sandbox, int init)
    : loop_(loop),
      log_(log),
      rules_(rules),
      sandbox_(std::move(sandbox)),
      inside_(Side::Inside(init)),
      files_(loop, init),
      decisions_(log),
      gate_(loop, rules, decisions_, [this](const Destination& host, const Gate::Ruling& ruling) {
        if (connections_) connections_->OnSettled(host, ruling);
      }) {
  RequireNetwork(Open());
}

absl::Status Network::Open() {
  PTYD_ASSIGN_OR_RETURN(relay_, RelayProcess::Start(loop_, *this));
  connections_.emplace(Connections::Context{loop_, rules_, sandbox_, inside_, decisions_, gate_,
                                            *relay_, [this] { listeners_->Resume(); }});
  listeners_.emplace(loop_, [this] { return connections_->has_room(); });
  for (const uint16_t port : rules_.host_ports) PTYD_RETURN_IF_ERROR(ServeHostPort(port));
  return ServeNames();
}

absl::Status Network::ServeNames() {
  PTYD_RETURN_IF_ERROR(files_.Mount());
  PTYD_ASSIGN_OR_RETURN(UniqueFd resolver,
                        inside_.Serve(SOCK_DGRAM, Ipv4Address(INADDR_LOOPBACK), kDnsPort));
  SetOption(resolver.get(), SOL_SOCKET, SO_RCVBUF, kQueryBufferBytes);
  relay_->Send(relay::ServeNames{}, std::move(resolver));
  if (!ReachesNames(rules_)) return absl::OkStatus();
  PTYD_ASSIGN_OR_RETURN(UniqueFd listener, ListenForAllNames(inside_));
  listeners_->Add(std::move(listener), [this](UniqueFd socket) {
    const SocketAddress wanted = SocketAddress::Of(socket.get());
    if (const std::string* name = names_.NameAt(wanted.ipv4())) {
      connections_->ToHost(std::move(socket), {*name, wanted.port()});
    } else {
      connections_->ToNoHost(std::move(socket), {FormatIpAddress(wanted.ip()), wanted.port()});
    }
  });
  return absl::OkStatus();
}

// Programs take "localhost" for either address. A kernel can be without IPv6.
absl::Status Network::ServeHostPort(uint16_t port) {
  const auto accepted = [this, port](UniqueFd socket) {
    connections_->ToHostPort(std::move(socket), port);
  };
  PTYD_ASSIGN_OR_RETURN(UniqueFd v4,
                        inside_.Serve(SOCK_STREAM, Ipv4Address(INADDR_LOOPBACK), port));
  listeners_->Add(std::move(v4), accepted);
  if (auto v6 = inside_.Serve(SOCK_STREAM, kIpv6Loopback, port); v6.ok())
    listeners_->Add(*std::move(v6), accepted);
  return absl::OkStatus();
}

uint32_t Network::LookUp(const std::string& name) {
  const std::optional<std::string> host = CanonicalHostName(name);
  if (!host) {
    std::string shown = Printable(name.empty() ? "." : name, kMaxHostNameBytes);
    std::ranges::replace(shown, ' ', '?');
    decisions_.NoteRefusal({shown}, {"unlisted", "it is not a host's name"});
    return 0;
  }
  // RFC 6761.
  if (*host == "localhost" || host->ends_with(".localhost")) return INADDR_LOOPBACK;
  // Servers look their clients' addresses up. That is no attempt to reach anything.
  if (host->ends_with(".in-addr.arpa") || host->ends_with(".ip6.arpa")) return 0;
  const Gate::Ruling ruling = gate_.Judge({*host});
  if (ruling.kind != HostVerdict::kDeny) return names_.AddressOf(*host);
  decisions_.NoteRefusal({*host}, ruling.reason);
  return 0;
}

void Network::OnReport(const relay::Report& report) {
  if (const auto* question = std::get_if<relay::LookUp>(&report))
    relay_->Send(relay::Address{question->ticket, LookUp(question->name)});
  if (const auto* wrong = std::get_if<relay::WrongName>(&report)) connections_->OnReport(*wrong);
  if (const auto* closed = std::get_if<relay::Closed>(&report)) connections_->OnReport(*closed);
}

// It is not replaced: what killed it may have been an attack from inside, which could then go on
// trying.
void Network::OnRelayLost() {
  listeners_.reset();
  connections_.reset();
  relay_.reset();
  published_.clear();
  if (ending_) return;
  lost_ = true;
  decisions_.Note("failed", {"-"}, {"-", kNetworkIsClosed});
  log_.Journal("closed", kNetworkIsClosed);
}

wire::SandboxAnswer Network::Serve(const wire::SandboxQuery& query, uid_t asker) {
  wire::SandboxAnswer answer;
  absl::Status status;
  if (!query.has_reach() && !relay_) {
    status = absl::UnavailableError(kNetworkIsClosed);
  } else if (query.has_answer()) {
    status = gate_.Answer(query.answer().host(), query.answer().allow(), asker);
  } else if (query.has_publish()) {
    const auto port = Publish(query.publish().port(), query.publish().host_port());
    status = port.status();
    answer.set_published_port(port.value_or(0));
  }
  answer.set_error(std::string(status.message()));
  *answer.mutable_status()->mutable_reach() = Describe();
  return answer;
}

bool Network::IsHostPort(uint32_t port) const {
  return std::ranges::count(rules_.host_ports, port) > 0;
}

absl::StatusOr<UniqueFd> Network::ListenOnHost(uint16_t port) const {
  if (IsHostPort(port))
    return absl::InvalidArgumentError(absl::StrCat("use port ", port, ": it is in host_ports"));
  return Side::Outside().Serve(SOCK_STREAM, Ipv4Address(INADDR_LOOPBACK), port);
}

absl::StatusOr<uint16_t> Network::Publish(uint32_t port, uint32_t host_port) {
  const auto refuse = [](const auto&... why) {
    return absl::FailedPreconditionError(absl::StrCat(why...));
  };
  if (!rules_.publish) return refuse("its profile does not allow that (sandbox.publish)");
  if (port == 0 || std::max(port, host_port) > UINT16_MAX) return refuse("a port is 1 to 65535");
  if (IsHostPort(port)) return refuse("port ", port, " is the host's own (sandbox.host_ports)");
  const auto inner = static_cast<uint16_t>(port);
  if (const auto known = published_.find(inner); known != published_.end()) {
    if (host_port == 0 || host_port == known->second) return known->second;
    return refuse("port ", port, " is published already, at 127.0.0.1:", known->second);
  }
  if (published_.size() == kMaxPublishedPorts)
    return refuse("a sandbox can publish ", kMaxPublishedPorts, " ports");

  auto listener = ListenOnHost(host_port == 0 ? inner : static_cast<uint16_t>(host_port));
  if (!listener.ok() && host_port == 0) listener = ListenOnHost(0);
  if (!listener.ok()) return refuse("cannot ", listener.status().message());
  const uint16_t outer = published_[inner] = SocketAddress::Of(listener->get()).port();
  listeners_->Add(*std::move(listener), [this, inner](UniqueFd socket) {
    connections_->ToPublishedPort(std::move(socket), inner);
  });
  decisions_.Note("published", {"localhost", inner},
                  {"publish", absl::StrCat("at 127.0.0.1:", outer)});
  return outer;
}

wire::Reach Network::Describe() const {
  wire::Reach reach;
  DescribeList(rules_.hosts, *reach.mutable_hosts());
  DescribeList(rules_.denied_hosts, *reach.mutable_denied_hosts());
  for (const uint16_t port : rules_.host_ports) reach.add_host_ports(port);
  reach.set_asks(rules_.ask);
  reach.set_may_publish(rules_.publish);
  gate_.Describe(reach);
  decisions_.Describe(reach);
  TrimToFit(*reach.mutable_refusals());
  TrimToFit(*reach.mutable_answers());
  for (const auto& [inner, outer] : published_) {
    wire::Reach::Published& published = *reach.add_published();
    published.set_port(inner);
    published.set_host_port(outer);
  }
  reach.set_closed(lost_);
  return reach;
}

}  // namespace ptyd::network
