#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "supervisor/daemon/loop/loop.h"
#include "supervisor/daemon/systemd/dbus/bus.h"

namespace ptyd {

// Stops units, and asks again until systemd has done it.
//
// StopUnit only queues a job. The job can be cancelled or replaced, and from version 256 it fails
// if the unit or a slice above it is frozen. So a stop is over only once its job has ended as
// "done", or the unit is gone. After any other end the unit is thawed and the stop repeated: at
// once the first time, and then after ever longer pauses.
class StopJobs {
 public:
  // Neither is called from inside a call on this class, other than OnJobRemoved.
  struct Callbacks {
    std::function<void()> on_done = [] {};
    // After each attempt that came to nothing.
    std::function<void()> on_setback = [] {};
  };

  StopJobs(Loop& loop, Bus& bus) : loop_(loop), bus_(bus) {}

  // Replaces a stop of the same unit that is under way.
  void Stop(const std::string& unit, Callbacks callbacks);
  // What stood in the way may be gone: cuts a pause short.
  void Hurry(const std::string& unit);

  void OnJobRemoved(const std::string& unit, const std::string& job, const std::string& result);
  // Announcements may have been missed.
  void Resync();

 private:
  struct Order {
    std::string unit;
    Callbacks callbacks;
    // The object path of the job that is awaited, if any.
    std::string job;
    Duration next_pause{};
    std::unique_ptr<Subscription> pause;
  };

  void Send(const std::shared_ptr<Order>& order);
  void ThawAndSend(const std::shared_ptr<Order>& order);
  void Repeat(const std::shared_ptr<Order>& order, const std::string& cause);
  void Finish(const std::shared_ptr<Order>& order);
  // Null if there is none.
  std::shared_ptr<Order> OrderFor(const std::string& unit) const;

  Loop& loop_;
  Bus& bus_;
  std::map<std::string, std::shared_ptr<Order>> orders_;
};

}  // namespace ptyd
