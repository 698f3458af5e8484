#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "base/status.h"
#include "proto/ptyd.pb.h"
#include "proto/sandbox.pb.h"
#include "supervisor/helpers/keeper/network/connections.h"
#include "supervisor/helpers/keeper/network/decisions.h"
#include "supervisor/helpers/keeper/network/gate.h"
#include "supervisor/helpers/keeper/network/listeners.h"
#include "supervisor/helpers/keeper/network/name_table.h"
#include "supervisor/helpers/keeper/network/relay_process.h"
#include "supervisor/helpers/keeper/network/resolver_files.h"
#include "supervisor/helpers/keeper/network/sockets.h"

// Lets a sandbox reach the hosts that its policy names, with no proxy variable and no privilege.
//
// The sandbox has only a loopback device, so no packet leaves it. What crosses is a TCP stream,
// copied from a socket inside to one outside:
//
//  1. A program looks a name up. The relay reads the query, and the keeper makes up an address for
//     the name (name_table.h), unless the policy denies it. No query is forwarded.
//  2. The program connects to that address, and the keeper accepts (catch_all.h).
//  3. The policy decides, or a person does (gate.h).
//  4. The keeper looks the name up on the host, checks its addresses, and connects (dial.h).
//  5. It gives both sockets to the relay, which checks the names in the stream, and copies it.
//
// The daemon has no part in this. Without the relay, nothing is copied: the network is closed.
namespace ptyd::network {

class Network final : RelayProcess::Observer {
 public:
  // Opens the network, or fails the launch. `init` is a pidfd of the sandbox's init. It and `rules`
  // must outlive this object.
  Network(helper::EventLoop& loop, SandboxLog& log, const NetworkRules& rules, std::string sandbox,
          int init);

  // For `reach`, `answer` and `publish`. The daemon has checked that `asker` may.
  wire::SandboxAnswer Serve(const wire::SandboxQuery& query, uid_t asker);
  wire::Reach Describe() const;
  // The sandbox is ending, so the relay's end will be no news.
  void ExpectEnd() { ending_ = true; }

 private:
  absl::Status Open();
  // Gives the port on the host.
  absl::StatusOr<uint16_t> Publish(uint32_t port, uint32_t host_port);
  absl::Status ServeNames();
  absl::Status ServeHostPort(uint16_t port);
  absl::StatusOr<UniqueFd> ListenOnHost(uint16_t port) const;
  bool IsHostPort(uint32_t port) const;
  uint32_t LookUp(const std::string& name);

  void OnReport(const relay::Report& report) override;
  void OnRelayCaughtUp() override { listeners_->Resume(); }
  void OnRelayLost() override;

  helper::EventLoop& loop_;
  SandboxLog& log_;
  const NetworkRules& rules_;
  const std::string sandbox_;
  const Side inside_;
  ResolverFiles files_;
  Decisions decisions_;
  Gate gate_;
  NameTable names_;
  // From the port inside to the host's.
  std::map<uint16_t, uint16_t> published_;
  bool ending_ = false;
  bool lost_ = false;

  // These are set while the network is open.
  std::unique_ptr<RelayProcess> relay_;
  std::optional<Connections> connections_;
  std::optional<Listeners> listeners_;
};

// For a trial: fails the launch if this host's kernel could not give a sandbox such a network.
void TryOut(const NetworkRules& rules, int init);

inline constexpr char kNothingCrosses[] =
    "its profile has neither sandbox.unlisted = \"ask\" nor sandbox.publish";

}  // namespace ptyd::network
