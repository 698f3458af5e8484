#include "supervisor/daemon/loop/user_loop.h"

#include <sys/epoll.h>

#include <algorithm>
#include <cerrno>
#include <chrono>

#include "base/status.h"

namespace ptyd {
namespace {

constexpr std::chrono::microseconds kTurnLength{500};
// The burst keeps a light user from being paused because the kernel ran something else mid-turn.
constexpr TokenBucket::Rate kLoopSeconds{.per_second = 0.5, .burst = 0.05};
// For this long after a turn, a user counts as active.
constexpr std::chrono::seconds kActiveSpan{1};

}  // namespace

class UserLoop::Timer : public Subscription {
 public:
  Timer(UserLoop& loop, TimerKey key) : loop_(loop), key_(std::move(key)) {}
  // The callback is destroyed after the map is whole again, since it may own other timers.
  ~Timer() override { const auto removed = loop_.timers_.extract(key_); }

 private:
  UserLoop& loop_;
  TimerKey key_;
};

class UserLoop::Watcher : public FdWatch {
 public:
  using Callback = std::function<void(uint32_t)>;

  Watcher(UserLoop& loop, int fd, uint32_t events, Callback callback)
      : loop_(loop),
        fd_(fd),
        events_(events),
        callback_(std::make_shared<Callback>(std::move(callback))) {
    ++loop_.watchers_;
  }

  ~Watcher() override {
    Control(EPOLL_CTL_DEL);
    --loop_.watchers_;
    loop_.ArrangeNextTurn();
  }

  // Of the operations, only EPOLL_CTL_ADD can fail.
  bool Control(int operation) {
    // epoll reports a hang-up even when asked for nothing. EPOLLONESHOT makes it do so only once.
    epoll_event wanted{.events = events_ != 0 ? events_ : EPOLLONESHOT, .data = {.ptr = this}};
    return epoll_ctl(loop_.epoll_.get(), operation, fd_, &wanted) == 0;
  }

  void SetEvents(uint32_t events) override {
    if (std::exchange(events_, events) != events) Control(EPOLL_CTL_MOD);
  }

  void Report(uint32_t events) const {
    // The callback may destroy this watcher.
    const std::shared_ptr<Callback> callback = callback_;
    if (events_ != 0) (*callback)(events);
  }

 private:
  UserLoop& loop_;
  int fd_;
  uint32_t events_;
  std::shared_ptr<Callback> callback_;
};

UserLoop* UserLoop::Timekeeper::SwitchTo(UserLoop* next) {
  const TimePoint now = daemon_loop_.Now();
  if (running_ != nullptr) {
    if (std::exchange(latest_, running_) != running_) others_ran_at_ = latest_ran_at_;
    latest_ran_at_ = now;
    running_->Spend(now - running_since_);
  }
  running_since_ = now;
  return std::exchange(running_, next);
}

UserLoop::Meter::Meter(UserLoop& user)
    : timekeeper_(user.timekeeper_), interrupted_(timekeeper_.SwitchTo(&user)) {
  if (interrupted_ != &user) user.turn_started_ = timekeeper_.running_since_;
}

std::unique_ptr<Subscription> UserLoop::After(Duration delay, std::function<void()> callback) {
  const TimerKey key(Now() + std::max(delay, Duration::zero()), ++last_serial_);
  timers_.emplace(key, std::move(callback));
  ArrangeNextTurn();
  return std::make_unique<Timer>(*this, key);
}

absl::StatusOr<std::unique_ptr<FdWatch>> UserLoop::Watch(int fd, uint32_t events,
                                                         std::function<void(uint32_t)> callback) {
  if (!epoll_watch_) PTYD_RETURN_IF_ERROR(OpenEpoll());
  auto watcher = std::make_unique<Watcher>(*this, fd, events, std::move(callback));
  if (!watcher->Control(EPOLL_CTL_ADD)) return ErrnoError(errno, "cannot watch a descriptor");
  return watcher;
}

bool UserLoop::TurnIsOver() const { return Now() - turn_started_ > kTurnLength; }

void UserLoop::Spend(Duration time) {
  const TimePoint others_ran_at =
      timekeeper_.latest_ == this ? timekeeper_.others_ran_at_ : timekeeper_.latest_ran_at_;
  if (Now() - others_ran_at < kActiveSpan) seconds_.Spend(time);
}

absl::Status UserLoop::OpenEpoll() {
  epoll_.Reset(epoll_create1(EPOLL_CLOEXEC));
  if (!epoll_) return ErrnoError(errno, "epoll_create1");
  PTYD_ASSIGN_OR_RETURN(epoll_watch_, daemon_loop_.Watch(epoll_.get(), paused_ ? 0U : EPOLLIN,
                                                         [this](uint32_t) { TakeTurn(); }));
  return absl::OkStatus();
}

void UserLoop::TakeTurn() {
  in_turn_ = true;
  {
    const Meter meter(*this);
    RunReadyWatch();
    // Timers get their own time, or a busy descriptor would starve them.
    turn_started_ = Now();
    while (RunDueTimer() && !TurnIsOver()) {
    }
    OnTurnEnd();
  }
  in_turn_ = false;
  paused_ = false;
  ArrangeNextTurn();
}

// epoll moves a descriptor that it has reported to the end of its list, so each gets its turn.
void UserLoop::RunReadyWatch() {
  epoll_event ready{};
  if (epoll_ && epoll_wait(epoll_.get(), &ready, 1, 0) == 1) {
    static_cast<const Watcher*>(ready.data.ptr)->Report(ready.events);
  }
}

bool UserLoop::RunDueTimer() {
  if (timers_.empty() || timers_.begin()->first.first > Now()) return false;
  timers_.extract(timers_.begin()).mapped()();
  return true;
}

void UserLoop::ArrangeNextTurn() {
  if (in_turn_) return;
  if (watchers_ == 0) {
    epoll_watch_.reset();
    epoll_.Reset();
  }
  if (paused_) return;

  const TimePoint now = Now();
  const Duration pause = seconds_.TimeInDebt(now, kLoopSeconds);
  paused_ = pause > Duration::zero();
  if (epoll_watch_) epoll_watch_->SetEvents(paused_ ? 0U : EPOLLIN);

  std::optional<TimePoint> at;
  if (!timers_.empty()) at = timers_.begin()->first.first;
  if (paused_) at = now + pause;
  if (std::exchange(next_turn_at_, at) == at) return;
  next_turn_ = !at ? nullptr : daemon_loop_.After(*at - now, [this] {
    next_turn_at_.reset();
    TakeTurn();
  });
}

}  // namespace ptyd
