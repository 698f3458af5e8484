#pragma once

#include <functional>
#include <list>
#include <memory>

#include "supervisor/daemon/loop/loop.h"

struct sd_event;

namespace ptyd {

// The Loop on sd-event, which also feeds the manager's watchdog. It needs no running systemd.
class EventLoop : public Loop {
 public:
  static absl::StatusOr<std::unique_ptr<EventLoop>> Create();
  ~EventLoop() override;

  TimePoint Now() const override { return MonotonicNow(); }
  std::unique_ptr<Subscription> After(Duration delay, std::function<void()> callback) override;
  absl::StatusOr<std::unique_ptr<FdWatch>> Watch(int fd, uint32_t events,
                                                 std::function<void(uint32_t)> callback) override;

  // `signal` must be blocked in every thread. It is handled before whatever else is ready.
  absl::Status OnSignal(int signal, std::function<void()> callback);

  absl::Status Run();
  void Exit() { exiting_ = true; }
  const LoopFigures& figures() const { return figures_; }

 private:
  explicit EventLoop(sd_event* event) : event_(event) {}

  void CountIfStalled();

  sd_event* event_;
  LoopFigures figures_{.started_at_us = UnixMicrosNow()};
  bool exiting_ = false;
  std::list<std::function<void()>> signal_callbacks_;
};

}  // namespace ptyd
