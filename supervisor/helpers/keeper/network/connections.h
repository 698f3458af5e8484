#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "base/unique_fd.h"
#include "supervisor/helpers/keeper/network/decisions.h"
#include "supervisor/helpers/keeper/network/dialer.h"
#include "supervisor/helpers/keeper/network/gate.h"
#include "supervisor/helpers/keeper/network/relay_process.h"
#include "supervisor/helpers/keeper/network/sockets.h"

namespace ptyd::network {

// Every connection across a sandbox's edge, from its acceptance to its last line in the log. The
// keeper holds its socket, unread, until it is carried or refused; then only the relay has it.
//
//   accepted → kWaiting   for a person        → kDialing, kRefused
//            → kDialing   its far half        → kCarried, kRefused; or reset, if that fails
//              kCarried   by the relay        → closed; kRefused, for a wrong name
//            → kRefused   the relay says why  → closed, or cut after a moment
class Connections {
 public:
  struct Context {
    helper::EventLoop& loop;
    const NetworkRules& rules;
    std::string sandbox;
    Side inside;
    Decisions& decisions;
    Gate& gate;
    RelayProcess& relay;
    // has_room() may have become true.
    std::function<void()> on_room;
  };

  explicit Connections(Context context);

  // Whether the keeper has descriptors for another.
  bool has_room() const;

  // From inside, to an address that stands for `destination`, or for nothing.
  void ToHost(UniqueFd socket, const Destination& destination);
  void ToNoHost(UniqueFd socket, const Destination& address);
  // From inside, to a port of the host's loopback; and the reverse.
  void ToHostPort(UniqueFd socket, uint16_t port);
  void ToPublishedPort(UniqueFd socket, uint16_t port);

  void OnSettled(const Destination& destination, const Gate::Ruling& ruling);
  void OnReport(const relay::WrongName& report);
  void OnReport(const relay::Closed& report);

 private:
  enum class State : uint8_t { kAccepted, kWaiting, kDialing, kCarried, kRefused };
  enum class Route : uint8_t { kHost, kHostPort, kPublished };

  struct Connection {
    uint64_t id = 0;
    Route route = Route::kHost;
    Destination destination;
    UniqueFd socket;
    State state = State::kAccepted;
    std::string rule;
    bool was_carried = false;
    std::unique_ptr<helper::EventLoop::Timer> cut_timer;
  };

  // Null if there are too many, and it has been refused.
  Connection* Admit(UniqueFd socket, Route route, const Destination& destination);
  void Obey(Connection& connection, const Gate::Ruling& ruling);
  void Dial(Connection& connection, const std::string& rule, Dialer::Dial dial);
  void OnDialed(uint64_t id, Dialed dialed);
  void Refuse(Connection& connection, const Reason& reason);
  void SetState(Connection& connection, State state);

  Context context_;
  // The threads that dial can outlive this object.
  std::shared_ptr<const NetworkRules> rules_;
  size_t capacity_;
  Dialer dialer_;
  std::map<uint64_t, Connection> connections_;
  uint64_t last_id_ = 0;
  size_t waiting_ = 0;
  size_t dialing_ = 0;
};

}  // namespace ptyd::network
