#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "base/unique_fd.h"
#include "supervisor/daemon/loop/loop.h"
#include "supervisor/daemon/loop/token_bucket.h"

namespace ptyd {

// One user's part of the daemon's only thread, so that no user can keep another waiting.
//
// All of a user's timers and descriptors are registered here. The daemon's loop sees them as one
// timer and one descriptor, and so serves users in turn, however much each has asked for. A turn
// is one ready descriptor, and then the due timers for about half a millisecond. While other users
// are active, a user who has had more than half of the time is paused.
//
// A callback cannot be interrupted. So work of any length asks TurnIsOver between its steps, and
// continues from a timer with no delay.
class UserLoop : public Loop {
 public:
  // What the loops of all users have in common: whose time is running.
  class Timekeeper {
   public:
    explicit Timekeeper(Loop& daemon_loop) : daemon_loop_(daemon_loop) {}

   private:
    friend class UserLoop;

    // Charges the time since the last switch, and gives the user who was running.
    UserLoop* SwitchTo(UserLoop* next);

    Loop& daemon_loop_;
    UserLoop* running_ = nullptr;
    TimePoint running_since_;
    // The last user to have run, and when that and any other user last did.
    const UserLoop* latest_ = nullptr;
    TimePoint latest_ran_at_;
    TimePoint others_ran_at_;
  };

  // Charges the user for as long as it lives. It is for short work that arrives through something
  // that all users share, such as the bus.
  class Meter {
   public:
    explicit Meter(UserLoop& user);
    Meter(const Meter&) = delete;
    Meter& operator=(const Meter&) = delete;
    ~Meter() { timekeeper_.SwitchTo(interrupted_); }

   private:
    Timekeeper& timekeeper_;
    UserLoop* interrupted_;
  };

  explicit UserLoop(Timekeeper& timekeeper)
      : timekeeper_(timekeeper), daemon_loop_(timekeeper.daemon_loop_) {}

  TimePoint Now() const override { return daemon_loop_.Now(); }
  std::unique_ptr<Subscription> After(Duration delay, std::function<void()> callback) override;
  absl::StatusOr<std::unique_ptr<FdWatch>> Watch(int fd, uint32_t events,
                                                 std::function<void(uint32_t)> callback) override;

  bool TurnIsOver() const;

 protected:
  bool is_running() const { return timekeeper_.running_ == this; }
  virtual void OnTurnEnd() {}
  // Counts against the user only while another is active.
  void Spend(Duration time);

 private:
  class Timer;
  class Watcher;
  // When it is due, and a serial number that keeps timers in order.
  using TimerKey = std::pair<TimePoint, uint64_t>;

  absl::Status OpenEpoll();
  void TakeTurn();
  void RunReadyWatch();
  bool RunDueTimer();
  void ArrangeNextTurn();

  Timekeeper& timekeeper_;
  Loop& daemon_loop_;
  TokenBucket seconds_;
  TimePoint turn_started_;
  bool in_turn_ = false;
  bool paused_ = false;

  std::map<TimerKey, std::function<void()>> timers_;
  uint64_t last_serial_ = 0;
  std::optional<TimePoint> next_turn_at_;
  std::unique_ptr<Subscription> next_turn_;

  // Open only while there are watchers.
  UniqueFd epoll_;
  size_t watchers_ = 0;
  std::unique_ptr<FdWatch> epoll_watch_;
};

}  // namespace ptyd
