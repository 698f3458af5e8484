#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "supervisor/daemon/loop/loop.h"
#include "supervisor/daemon/loop/worker.h"

namespace sdbus {
class IConnection;
class IProxy;
class Message;
}  // namespace sdbus

namespace ptyd {

inline constexpr char kNoSuchUnit[] = "org.freedesktop.systemd1.NoSuchUnit";

// Whether `status` is the D-Bus error of that name.
bool IsBusError(const absl::Status& status, std::string_view name);

// One D-Bus connection to one service. It never blocks the loop, outlasts a restart of the bus or
// of the service, and lets none of sdbus-c++'s exceptions out.
//
//   bus.Call(manager::StopUnit(name), [](const absl::Status& status) { ... });
//
// A call goes through these states:
//
//   queued      until there is a connection, and room among the calls in flight
//   in flight   until its reply, an error, its timeout or the loss of the connection
//   settled     until `done` is called. If the call is repeatable and the service may not have got
//               it, it is queued again instead, after a short pause.
//
// When the connection is lost, a worker thread keeps trying to make a new one. Signals that are
// sent meanwhile are lost, so `on_reconnected` must read again whatever they would have told.
class Bus {
 public:
  struct Options {
    bool user_bus = false;
    std::string service;
    std::vector<std::string> matches;
    std::function<void(sdbus::Message&)> on_signal;
    std::function<void()> on_reconnected;
  };

  struct Method {
    std::string path;
    std::string interface;
    std::string name;
    std::function<void(sdbus::Message&)> write_arguments;
    std::function<void(sdbus::Message&)> read_reply;
    // Harmless if done twice, so it is sent again until the service answers.
    bool repeatable = true;
    Duration timeout = std::chrono::seconds(25);
  };

  using Done = std::function<void(const absl::Status&)>;

  // Blocks until the first connection stands.
  static absl::StatusOr<std::unique_ptr<Bus>> Connect(Loop& loop, Options options);
  ~Bus();

  bool connected() const { return connection_ != nullptr; }

  // Calls are sent in order. `done` is called once, never from inside this call. Callers bound
  // the queue: by the number of sessions, or for each user.
  void Call(Method method, Done done);
  // Only for start-up.
  absl::Status CallAndWait(const Method& method);

 private:
  struct Pending {
    Method method;
    Done done;
    std::shared_ptr<sdbus::IProxy> proxy;
    absl::Status result;
  };
  using Connection = std::shared_ptr<sdbus::IConnection>;

  Bus(Loop& loop, Options options, std::unique_ptr<Worker> connector);

  static absl::StatusOr<Connection> Open(const Options& options);
  absl::Status Attach(Connection connection);
  void Disconnect(const absl::Status& cause);
  void ReconnectSoon();

  void Process();
  void SendQueued();
  void Send(std::list<Pending>::iterator call);
  void Settle(std::list<Pending>::iterator call, absl::Status result);
  void DeliverResults();
  void Rearm();

  Loop& loop_;
  const Options options_;
  Connection connection_;
  std::list<Pending> queued_;
  std::list<Pending> in_flight_;
  std::list<Pending> settled_;
  UniqueFd watched_fd_;
  std::unique_ptr<FdWatch> watch_;
  std::unique_ptr<Subscription> wakeup_;
  std::unique_ptr<Subscription> pause_;
  std::unique_ptr<Subscription> reconnect_;
  // A thread, because connecting and adding a match both wait for the bus daemon.
  std::unique_ptr<Worker> connector_;
};

}  // namespace ptyd
