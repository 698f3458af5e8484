#include "supervisor/daemon/systemd/event_loop.h"

#include <systemd/sd-event.h>

#include <cstdlib>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/log.h"

namespace ptyd {
namespace {

// These fail only when memory is exhausted. A restart loses nothing; a missed event could.
void MustSucceed(int result, const char* what) {
  if (result >= 0) return;
  LogError(ToStd(ErrnoError(-result, what).message()));
  std::abort();
}

class TimerSource : public Subscription {
 public:
  TimerSource(sd_event* event, Duration delay, std::function<void()> callback)
      : callback_(std::move(callback)) {
    if (delay <= Duration::zero()) {
      const auto fire = [](sd_event_source*, void* self) { return Fire(self); };
      MustSucceed(sd_event_add_defer(event, &source_, fire, this), "sd_event_add_defer");
      return;
    }
    const auto fire = [](sd_event_source*, uint64_t, void* self) { return Fire(self); };
    const auto at = static_cast<uint64_t>((MonotonicNow() + delay).time_since_epoch().count());
    MustSucceed(sd_event_add_time(event, &source_, CLOCK_MONOTONIC, at, /*accuracy=*/1, fire, this),
                "sd_event_add_time");
  }
  ~TimerSource() override { sd_event_source_disable_unref(source_); }

 private:
  static int Fire(void* self) {
    std::exchange(static_cast<TimerSource*>(self)->callback_, nullptr)();
    return 0;
  }

  sd_event_source* source_ = nullptr;
  std::function<void()> callback_;
};

class IoSource : public FdWatch {
 public:
  using Callback = std::function<void(uint32_t)>;

  explicit IoSource(Callback callback)
      : callback_(std::make_shared<Callback>(std::move(callback))) {}
  ~IoSource() override { sd_event_source_disable_unref(source_); }

  absl::Status Attach(sd_event* event, int fd, uint32_t events) {
    const int result = sd_event_add_io(event, &source_, fd, events_, Fire, this);
    if (result < 0) return ErrnoError(-result, "cannot watch a descriptor");
    SetEvents(events);
    return absl::OkStatus();
  }

  void SetEvents(uint32_t events) override {
    if (std::exchange(events_, events) == events) return;
    if (events != 0) MustSucceed(sd_event_source_set_io_events(source_, events), "epoll_ctl");
    MustSucceed(sd_event_source_set_enabled(source_, events == 0 ? SD_EVENT_OFF : SD_EVENT_ON),
                "epoll_ctl");
  }

 private:
  static int Fire(sd_event_source* /*source*/, int /*fd*/, uint32_t events, void* self) {
    // The callback may destroy this source.
    const std::shared_ptr<Callback> callback = static_cast<IoSource*>(self)->callback_;
    (*callback)(events);
    return 0;
  }

  sd_event_source* source_ = nullptr;
  uint32_t events_ = EPOLLIN;
  std::shared_ptr<Callback> callback_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<EventLoop>> EventLoop::Create() {
  sd_event* event = nullptr;
  if (const int result = sd_event_new(&event); result < 0)
    return ErrnoError(-result, "sd_event_new");
  std::unique_ptr<EventLoop> loop(new EventLoop(event));
  if (const int result = sd_event_set_watchdog(event, 1); result < 0)
    return ErrnoError(-result, "watchdog");
  return loop;
}

EventLoop::~EventLoop() { sd_event_unref(event_); }

std::unique_ptr<Subscription> EventLoop::After(Duration delay, std::function<void()> callback) {
  return std::make_unique<TimerSource>(event_, delay, std::move(callback));
}

absl::StatusOr<std::unique_ptr<FdWatch>> EventLoop::Watch(int fd, uint32_t events,
                                                          std::function<void(uint32_t)> callback) {
  auto source = std::make_unique<IoSource>(std::move(callback));
  PTYD_RETURN_IF_ERROR(source->Attach(event_, fd, events));
  return source;
}

absl::Status EventLoop::OnSignal(int signal, std::function<void()> callback) {
  const auto fire = [](sd_event_source*, const signalfd_siginfo*, void* stored) {
    (*static_cast<std::function<void()>*>(stored))();
    return 0;
  };
  sd_event_source* source = nullptr;
  int result = sd_event_add_signal(event_, &source, signal, fire,
                                   &signal_callbacks_.emplace_back(std::move(callback)));
  if (result >= 0) result = sd_event_source_set_priority(source, SD_EVENT_PRIORITY_IMPORTANT);
  if (result >= 0) result = sd_event_source_set_floating(source, 1);
  sd_event_source_unref(source);
  return result < 0 ? ErrnoError(-result, absl::StrCat("cannot handle signal ", signal))
                    : absl::OkStatus();
}

// Not sd_event_loop: after that, sd-event refuses the timers that destructors may still set.
absl::Status EventLoop::Run() {
  while (!exiting_) {
    const int result = sd_event_run(event_, UINT64_MAX);
    if (result < 0) return ErrnoError(-result, "the event loop failed");
    CountIfStalled();
  }
  return absl::OkStatus();
}

void EventLoop::CountIfStalled() {
  // sd-event's "now" is when the step began, after its wait.
  uint64_t began_us = 0;
  if (sd_event_now(event_, CLOCK_MONOTONIC, &began_us) != 0) return;
  const Duration step = Now() - TimePoint(Duration(began_us));
  if (step <= LoopFigures::kLongestStep) return;
  ++figures_.stalls;
  figures_.stall_time += step;
}

}  // namespace ptyd
