#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "base/status.h"
#include "client/lib/connection/patience.h"
#include "client/lib/connection/poller.h"
#include "client/lib/connection/transport.h"
#include "proto/ptyd.pb.h"
#include "ptyd/client.h"

// The daemon can restart, and ssh can drop, under any call. A Link hides that: it remembers the
// open requests and the leases, connects again, and sends them again. A Client and its Streams
// share one. It has no thread, and makes progress only inside Pump and Await.
//
//   kDown      no socket; opening a request dials             -> kGreeting
//   kGreeting  hello is sent; the welcome comes               -> kUp
//              no welcome, or the socket breaks               -> kPausing, or kDown if out of time
//   kUp        the socket breaks with a request or lease open -> kPausing
//              it breaks otherwise                            -> kDown
//   kPausing   the pause, which doubles each time, is over    -> kGreeting
//
// Going to kDown fails every open request.
namespace ptyd::client {

// What makes a Client's calls, and its streams' Next, fail instead of waiting on.
struct Cutoff {
  Deadline deadline = kNoDeadline;
  Canceller canceller = Canceller::None();

  // kTimedOut once the deadline has passed.
  absl::Status CheckDeadline() const;
};

// A request that is open on a Link, from Link::Open until Link::Close or OnFailed.
class Exchange {
 public:
  virtual ~Exchange() = default;

  // The request to send on each new connection. An error fails the exchange instead.
  virtual absl::StatusOr<wire::Request*> Request() = 0;
  virtual void OnReply(wire::Reply& reply) = 0;
  // The daemon refused it, or there will be no more connections.
  virtual void OnFailed(const absl::Status& cause) = 0;
  virtual void OnDisconnected(const absl::Status& /*cause*/) {}
};

class Link {
 public:
  static absl::StatusOr<std::shared_ptr<Link>> Create(const ConnectOptions& options,
                                                      bool may_prompt);
  Link(const ConnectOptions& options, bool may_prompt, Poller poller);

  // How long a first connection may take.
  std::chrono::milliseconds connect_timeout() const;
  // The error for a supervisor that has let that time pass.
  absl::Status ConnectTimedOut() const;

  // Sets `id`, and sends the request as soon as there is a connection. `exchange` can be told of
  // a failure before this returns.
  void Open(Exchange& exchange, uint64_t& id);
  // The same for a request that the daemon has just had no room for.
  void OpenAfterPause(Exchange& exchange, uint64_t& id);
  // Later replies are dropped.
  void Close(uint64_t id) { exchanges_.erase(id); }
  // Also asks the daemon to stop working on it, if it is still open.
  void Abandon(uint64_t id);
  // Sends a request whose answer does not matter, if there is a connection now.
  void SendAndForget(wire::Request& request);

  // Holds `lease` on every later connection.
  void RememberLease(wire::Lease lease);

  // Does what can be done without blocking.
  void Pump();
  // Pumps until `done` (true) or the deadline (false). Only `cutoff` can make it fail.
  absl::StatusOr<bool> Await(const std::function<bool()>& done, Deadline deadline,
                             const Cutoff& cutoff);
  // The same, but time in which this process is stopped does not count against `timeout`.
  absl::Status AwaitAnswer(const std::function<bool()>& done, std::chrono::milliseconds timeout,
                           const Cutoff& cutoff);
  // As Client::KeepConnected.
  absl::Status KeepConnected(Deadline deadline, const Cutoff& cutoff);

  int fd() const { return poller_.fd(); }
  const wire::Welcome& welcome() const { return welcome_; }
  // What Reply.clock_ms would be now, less the time that a reply travels. Unset if none had it.
  std::optional<uint64_t> DaemonClockMillis() const;
  const std::optional<Surroundings>& remote_surroundings() const { return remote_; }

 private:
  // The alarm is the time to look for the welcome in kGreeting, to send what was postponed in kUp,
  // and to dial again in kPausing.
  enum class State { kDown, kGreeting, kUp, kPausing };

  bool remote() const { return !endpoint_.host.empty(); }
  void Connect();
  void Dial();
  void CheckGreeting();
  void SendPostponed();
  absl::Status Transmit(const wire::Request& request);
  void Transmit(uint64_t id, Exchange& exchange);
  void Receive();
  bool IsWorthRetrying(wire::Error::Reason reason) const;
  void Dispatch(wire::Reply& reply);
  void NoteDaemonClock(uint64_t clock_ms);
  void OnWelcome(const wire::Welcome& welcome);
  void OnBroken(const absl::Status& cause);
  void BeginReconnecting(const absl::Status& cause);
  void Retry(const absl::Status& cause);
  void GiveUp(const absl::Status& cause);
  void HangUp();
  // `visit` may open and close exchanges.
  void ForEachExchange(const std::function<void(uint64_t, Exchange&)>& visit);

  const Endpoint endpoint_;
  const std::chrono::milliseconds reconnect_timeout_;
  bool may_prompt_;
  Poller poller_;

  State state_ = State::kDown;
  std::optional<Transport> transport_;
  bool reconnecting_ = false;
  // For all attempts to connect, and for the present one.
  Patience patience_;
  Patience greeting_patience_;
  std::chrono::milliseconds pause_{0};
  // Why the state is kDown.
  absl::Status failure_;
  wire::Welcome welcome_;
  // When, by our clock, the daemon's read zero.
  std::optional<Deadline> daemon_epoch_;
  std::optional<Surroundings> remote_;

  uint64_t last_id_ = 0;
  // In the order in which they were opened, and are sent again.
  std::map<uint64_t, Exchange*> exchanges_;
  std::set<uint64_t> postponed_;
  std::map<std::string, wire::Lease> leases_;
};

// The errors for a reply of a kind that its request cannot have, and for none by the deadline.
absl::Status UnexpectedReply();
absl::Status NoAnswer();

}  // namespace ptyd::client
