#pragma once

#include <sys/types.h>

#include <cstddef>
#include <deque>
#include <functional>
#include <map>

namespace ptyd {

// Lets a few starts be under way at once, and shares them between users, so that one user's
// burst delays another's spawn by a few starts and no more.
class StartQueue {
 public:
  // dbus-daemon caps the descriptors that one connection may have in transit.
  static constexpr size_t kMaxInFlight = 16;
  static constexpr size_t kMaxInFlightPerUser = 2;

  // Calls its argument once, later, when it is no longer under way.
  using Start = std::function<void(std::function<void()> finished)>;

  void Push(uid_t uid, Start start);

 private:
  struct User {
    std::deque<Start> waiting;
    size_t in_flight = 0;
  };

  void Dispatch();

  std::map<uid_t, User> users_;
  // Users with a start waiting, next first.
  std::deque<uid_t> turns_;
  size_t in_flight_ = 0;
};

}  // namespace ptyd
