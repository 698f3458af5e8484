#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <utility>

#include "base/clock.h"
#include "base/unique_fd.h"

// The loop of a helper that serves several descriptors. The daemon's own is built on libsystemd,
// which takes longer to load than a sandbox takes to make.
//
//   EventLoop loop;
//   const auto watch = loop.Watch(socket, EPOLLIN, [&](uint32_t events) { ... });
//   const auto timer = loop.After(std::chrono::seconds(1), [&] { loop.Exit(); });
//   loop.Run();
//
// A watch or timer calls back only while it lives, and may be destroyed from any callback. It must
// not outlive the loop. A helper that cannot use epoll cannot work, so a failure aborts.
namespace ptyd::helper {

class EventLoop {
 public:
  class FdWatch {
   public:
    FdWatch(EventLoop& loop, int fd, std::function<void(uint32_t)> callback);
    FdWatch(const FdWatch&) = delete;
    FdWatch& operator=(const FdWatch&) = delete;
    ~FdWatch();

    // With 0 nothing is reported, not even a hang-up.
    void SetEvents(uint32_t events);

   private:
    EventLoop& loop_;
    uint64_t id_;
    int fd_;
    uint32_t events_ = 0;
  };

  class Timer {
   public:
    Timer(EventLoop& loop, Duration delay, std::function<void()> callback);
    Timer(const Timer&) = delete;
    Timer& operator=(const Timer&) = delete;
    ~Timer() { loop_.timers_.erase(key_); }

   private:
    EventLoop& loop_;
    std::pair<TimePoint, uint64_t> key_;
  };

  EventLoop();

  // Level-triggered. `fd` must stay open while the watch lives, and can have only one.
  [[nodiscard]] std::unique_ptr<FdWatch> Watch(int fd, uint32_t events,
                                               std::function<void(uint32_t events)> callback);
  // Calls `callback` once, and never from inside this call.
  [[nodiscard]] std::unique_ptr<Timer> After(Duration delay, std::function<void()> callback) {
    return std::make_unique<Timer>(*this, delay, std::move(callback));
  }

  void Run();
  // Run returns once the callbacks that are due have been called.
  void Exit() { exiting_ = true; }

 private:
  void WaitForDescriptors();
  void FireTimers();

  UniqueFd epoll_;
  uint64_t last_id_ = 0;
  std::map<uint64_t, std::shared_ptr<std::function<void(uint32_t)>>> watches_;
  std::map<std::pair<TimePoint, uint64_t>, std::function<void()>> timers_;
  bool exiting_ = false;
};

}  // namespace ptyd::helper
