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
#include "supervisor/server/call.h"
#include "supervisor/server/connection.h"
#include "supervisor/server/services.h"

namespace ptyd {

// One connected client: who it is, its open calls, and what it holds. Owned by the Server.
class Peer {
 public:
  // `on_closed` may destroy it.
  Peer(Services& services, UniqueFd socket, Credentials caller, UserBudget& budget,
       std::function<void()> on_closed);
  Peer(const Peer&) = delete;
  Peer& operator=(const Peer&) = delete;
  ~Peer();

  absl::Status Start();

  Services& services() const { return services_; }
  Connection& connection() { return connection_; }
  UserBudget& budget() const { return budget_; }

  bool greeted() const { return hello_deadline_ == nullptr; }
  void MarkGreeted() { hello_deadline_.reset(); }

  // Null if no such call is open.
  std::shared_ptr<Call> FindCall(uint64_t id) const;
  // For Call, when it ends.
  void Forget(const Call& call);

  // Until the connection closes.
  absl::Status HoldLease(const std::string& token);
  void MakeReadOnly(const Session& session);
  bool IsReadOnly(const Session& session) const { return read_only_.contains(session.id()); }

 private:
  struct OpenCall {
    std::shared_ptr<Call> call;
    size_t bytes;
  };

  void OnFrame(std::string_view payload);
  absl::Status CheckRoomForCall(const wire::Request& request, size_t bytes) const;
  void AdvanceTasks();

  Services& services_;
  std::shared_ptr<const Credentials> caller_;
  UserBudget& budget_;
  Connection connection_;
  std::unique_ptr<Subscription> hello_deadline_;
  std::map<uint64_t, OpenCall> calls_;
  uint64_t last_advanced_ = 0;
  std::map<std::string, std::unique_ptr<Subscription>> leases_;
  std::set<std::string> read_only_;
};

}  // namespace ptyd
