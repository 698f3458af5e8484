#include "client/lib/sandbox/answers.h"

#include <algorithm>
#include <chrono>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "proto/errors.h"
#include "proto/sandbox.pb.h"
#include "ptyd/client.h"

namespace ptyd {
namespace client {
namespace {

WallTime KeeperTime(int64_t micros) { return WallTime(std::chrono::microseconds(micros)); }

template <typename Repeated>
std::vector<typename Repeated::value_type> AsVector(const Repeated& items) {
  return {items.begin(), items.end()};
}

Reach DecodeReach(const wire::Reach& reach) {
  Reach decoded{.hosts = AsVector(reach.hosts()),
                .denied_hosts = AsVector(reach.denied_hosts()),
                .host_ports = AsVector(reach.host_ports()),
                .asks = reach.asks(),
                .may_publish = reach.may_publish(),
                .closed = reach.closed()};
  for (const auto& request : reach.requests()) {
    decoded.requests.push_back({request.host(), request.port(), KeeperTime(request.since_us()),
                                KeeperTime(request.expires_us())});
  }
  for (const auto& refusal : reach.refusals()) {
    decoded.refusals.push_back({refusal.host(), refusal.port(), refusal.rule(), refusal.text(),
                                refusal.count(), KeeperTime(refusal.last_us()),
                                refusal.answerable()});
  }
  for (const auto& answer : reach.answers()) {
    decoded.answers.push_back({answer.host(), answer.port(), answer.allow(), answer.uid()});
  }
  for (const auto& published : reach.published()) {
    decoded.published.push_back({published.port(), published.host_port()});
  }
  return decoded;
}

SandboxStatus DecodeSandboxStatus(const wire::SandboxStatus& status) {
  SandboxStatus decoded{.project = status.project(),
                        .writable = AsVector(status.writable()),
                        .readable = AsVector(status.readable()),
                        .hidden = AsVector(status.hidden()),
                        .protected_paths = AsVector(status.protected_paths()),
                        .private_home = status.private_home(),
                        .network = status.network(),
                        .reach = DecodeReach(status.reach()),
                        .own_processes = status.own_processes(),
                        .inner_socket = status.inner_socket(),
                        .flagged_incomplete = status.flagged_incomplete()};
  for (const auto& file : status.flagged()) decoded.flagged.push_back({file.path(), file.reason()});
  return decoded;
}

}  // namespace

SandboxInfo SandboxKeptBy(const SessionInfo& keeper) {
  return {.id = keeper.id,
          .name = keeper.name,
          .unit_name = keeper.unit_name,
          .uid = keeper.uid,
          .owner = keeper.owner,
          .profile = keeper.profile,
          .directory = keeper.cwd,
          .state = keeper.state,
          .started_at = keeper.started_at};
}

absl::StatusOr<KeeperAnswer> DecodeKeeperAnswer(const std::string& encoded) {
  wire::SandboxAnswer answer;
  if (!answer.ParseFromString(encoded)) {
    return MakeError(wire::Error::INTERNAL, "the sandbox's keeper gave a malformed answer");
  }
  if (!answer.error().empty()) return MakeError(wire::Error::DENIED, answer.error());
  return KeeperAnswer{DecodeSandboxStatus(answer.status()), answer.published_port()};
}

}  // namespace client

std::string HostAndPort(std::string_view host, uint32_t port) {
  return port == 0 ? std::string(host) : absl::StrCat(ToAbsl(host), ":", port);
}

absl::StatusOr<std::vector<SandboxInfo>> SandboxesOfConcern(Client& client) {
  PTYD_ASSIGN_OR_RETURN(std::vector<SandboxInfo> sandboxes, client.ListSandboxes());
  if (!client.server().sandbox_id.empty()) return sandboxes;
  PTYD_ASSIGN_OR_RETURN(const auto answerable, client.ListSandboxes({.answerable = true}));
  for (const SandboxInfo& sandbox : answerable) {
    if (std::ranges::count(sandboxes, sandbox.id, &SandboxInfo::id) == 0) {
      sandboxes.push_back(sandbox);
    }
  }
  return sandboxes;
}

}  // namespace ptyd
