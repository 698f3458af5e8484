#include "supervisor/helpers/loop/event_loop.h"

#include <sys/epoll.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <climits>
#include <cstdlib>

namespace ptyd::helper {

EventLoop::FdWatch::FdWatch(EventLoop& loop, int fd, std::function<void(uint32_t)> callback)
    : loop_(loop), id_(++loop.last_id_), fd_(fd) {
  loop_.watches_[id_] = std::make_shared<std::function<void(uint32_t)>>(std::move(callback));
}

EventLoop::FdWatch::~FdWatch() {
  SetEvents(0);
  loop_.watches_.erase(id_);
}

void EventLoop::FdWatch::SetEvents(uint32_t events) {
  const uint32_t before = std::exchange(events_, events);
  if (events == before) return;
  int operation = before == 0 ? EPOLL_CTL_ADD : EPOLL_CTL_MOD;
  if (events == 0) operation = EPOLL_CTL_DEL;
  epoll_event event{.events = events, .data = {.u64 = id_}};
  if (epoll_ctl(loop_.epoll_.get(), operation, fd_, &event) < 0) std::abort();
}

EventLoop::Timer::Timer(EventLoop& loop, Duration delay, std::function<void()> callback)
    : loop_(loop), key_(MonotonicNow() + delay, ++loop.last_id_) {
  loop_.timers_[key_] = std::move(callback);
}

EventLoop::EventLoop() : epoll_(epoll_create1(EPOLL_CLOEXEC)) {
  if (!epoll_) std::abort();
}

std::unique_ptr<EventLoop::FdWatch> EventLoop::Watch(int fd, uint32_t events,
                                                     std::function<void(uint32_t)> callback) {
  auto watch = std::make_unique<FdWatch>(*this, fd, std::move(callback));
  watch->SetEvents(events);
  return watch;
}

void EventLoop::Run() {
  while (!std::exchange(exiting_, false)) {
    WaitForDescriptors();
    FireTimers();
  }
}

void EventLoop::WaitForDescriptors() {
  int64_t timeout_ms = -1;
  if (!timers_.empty()) {
    const Duration left = timers_.begin()->first.first - MonotonicNow();
    timeout_ms =
        std::clamp<int64_t>(std::chrono::ceil<std::chrono::milliseconds>(left).count(), 0, INT_MAX);
  }
  std::array<epoll_event, 64> ready;
  const int count =
      epoll_wait(epoll_.get(), ready.data(), ready.size(), static_cast<int>(timeout_ms));
  for (int i = 0; i < count; ++i) {
    const epoll_event event = ready[static_cast<size_t>(i)];
    const auto watch = watches_.find(uint64_t{event.data.u64});
    if (watch == watches_.end()) continue;
    // The callback may destroy its watch.
    const auto callback = watch->second;
    (*callback)(event.events);
  }
}

// One that a callback sets with no delay waits for the next round, so descriptors get their turn.
void EventLoop::FireTimers() {
  const std::pair due(MonotonicNow(), last_id_);
  while (!timers_.empty() && timers_.begin()->first <= due) {
    timers_.extract(timers_.begin()).mapped()();
  }
}

}  // namespace ptyd::helper
