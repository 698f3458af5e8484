#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "base/socket.h"
#include "supervisor/daemon/server/call.h"
#include "supervisor/daemon/server/connection.h"
#include "supervisor/daemon/server/services.h"

namespace ptyd {

// One connected client: who it is, its open calls, and what it holds. Owned by the Server.
//
// All that it does for many calls, such as advancing their tasks or ending them when the connection
// closes, it does a turn at a time.
class Peer {
 public:
  // `on_closed` may destroy it.
  Peer(Services& services, UniqueFd socket, Credentials caller, Share& share,
       std::function<void()> on_closed);
  Peer(const Peer&) = delete;
  Peer& operator=(const Peer&) = delete;
  ~Peer();

  absl::Status Start();

  Services& services() const { return services_; }
  Connection& connection() { return connection_; }
  Share& share() const { return share_; }

  bool greeted() const { return hello_deadline_ == nullptr; }
  void MarkGreeted() { hello_deadline_.reset(); }

  // Null if no such call is open.
  std::shared_ptr<Call> FindCall(uint64_t id) const;
  // For Call, when it is woken and when it ends.
  void AdvanceInTurn(const Call& call);
  void Forget(const Call& call);

  // Until the connection closes.
  absl::Status HoldLease(const std::string& token);
  void MakeReadOnly(const Session& session);
  bool IsReadOnly(const Session& session) const { return read_only_.contains(session.id()); }

 private:
  void OnFrame(std::string_view payload, const std::shared_ptr<const void>& buffer);
  void InspectCallerOffLoop();
  void OnRequest(std::unique_ptr<ParsedRequest> parsed);
  absl::Status Admit(Call& call) const;
  void AdvanceSoon();
  void AdvanceWokenTasks();
  void WindDown();
  void ReleaseFirstLease();

  Services& services_;
  std::shared_ptr<const Credentials> caller_;
  Share& share_;
  std::function<void()> on_closed_;
  Connection connection_;
  std::unique_ptr<Subscription> hello_deadline_;
  std::map<uint64_t, std::shared_ptr<Call>> calls_;
  // The ids of the calls whose tasks are to advance.
  std::set<uint64_t> woken_;
  uint64_t last_advanced_ = 0;
  std::unique_ptr<Subscription> advance_timer_;
  std::unique_ptr<Subscription> wind_down_timer_;
  std::map<std::string, std::unique_ptr<Subscription>> leases_;
  Allowance::Claim lease_memory_;
  std::set<std::string> read_only_;
  std::unique_ptr<Subscription> inspection_;
  std::unique_ptr<Subscription> parsing_;
};

}  // namespace ptyd
