#include "tests/unit/session/fake_loop.h"

#include <poll.h>

#include <algorithm>

namespace ptyd::test {

class FakeLoop::Timer : public Subscription {
 public:
  Timer(FakeLoop& loop, TimerKey key) : loop_(loop), key_(std::move(key)) {}
  ~Timer() override { loop_.timers_.erase(key_); }

 private:
  FakeLoop& loop_;
  TimerKey key_;
};

class FakeLoop::Watcher : public FdWatch {
 public:
  Watcher(FakeLoop& loop, int fd, std::function<void(uint32_t)> callback)
      : loop_(loop), serial_(++loop.serial_), fd_(fd), callback_(std::move(callback)) {
    loop_.watchers_[serial_] = this;
  }
  ~Watcher() override { loop_.watchers_.erase(serial_); }

  void SetEvents(uint32_t events) override { events_ = events; }

  bool RunIfReady() const {
    // poll and epoll use the same bits.
    pollfd entry = {.fd = fd_, .events = static_cast<int16_t>(events_)};
    if (events_ == 0 || poll(&entry, 1, 0) != 1) return false;
    // A copy, as it may destroy this watcher.
    std::function<void(uint32_t)>{callback_}(static_cast<uint32_t>(entry.revents));
    return true;
  }

 private:
  FakeLoop& loop_;
  uint64_t serial_;
  int fd_;
  uint32_t events_ = 0;
  std::function<void(uint32_t)> callback_;
};

std::unique_ptr<Subscription> FakeLoop::After(Duration delay, std::function<void()> callback) {
  const TimerKey key(now_ + std::max(delay, Duration::zero()), ++serial_);
  timers_[key] = std::move(callback);
  return std::make_unique<Timer>(*this, key);
}

absl::StatusOr<std::unique_ptr<FdWatch>> FakeLoop::Watch(int fd, uint32_t events,
                                                         std::function<void(uint32_t)> callback) {
  auto watcher = std::make_unique<Watcher>(*this, fd, std::move(callback));
  watcher->SetEvents(events);
  return watcher;
}

void FakeLoop::Run(Duration time) {
  const TimePoint end = now_ + time;
  while (RunTimerDueBy(now_) || RunReadyWatch() || RunTimerDueBy(end)) {
  }
  now_ = std::max(now_, end);
}

bool FakeLoop::RunReadyWatch() {
  before_looking();
  return std::ranges::any_of(watchers_, [](auto entry) { return entry.second->RunIfReady(); });
}

bool FakeLoop::RunTimerDueBy(TimePoint limit) {
  if (timers_.empty() || timers_.begin()->first.first > limit) return false;
  const auto timer = timers_.extract(timers_.begin());
  now_ = std::max(now_, timer.key().first);
  timer.mapped()();
  return true;
}

}  // namespace ptyd::test
