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
    std::function<void()> on_failed_attempt = [] {};
  };

  StopJobs(Loop& loop, Bus& bus) : loop_(loop), bus_(bus) {}

  // Replaces a stop of the same unit that is under way.
  void Stop(const std::string& unit, Callbacks callbacks);
  // Cuts the pause before the next attempt short, as when the unit has been thawed.
  void RetryNow(const std::string& unit);

  void OnJobRemoved(const std::string& unit, const std::string& job, const std::string& result);
  // Asks again for each stop whose job may have ended unseen.
  void Resync();

 private:
  struct PendingStop {
    std::string unit;
    Callbacks callbacks;
    // The object path of the job that is awaited, if any.
    std::string job;
    Duration next_pause{};
    std::unique_ptr<Subscription> pause;
  };

  void Send(const std::shared_ptr<PendingStop>& stop);
  void ThawAndSend(const std::shared_ptr<PendingStop>& stop);
  void Repeat(const std::shared_ptr<PendingStop>& stop, const std::string& cause);
  void Finish(const std::shared_ptr<PendingStop>& stop);
  // Null if there is none.
  std::shared_ptr<PendingStop> Find(const std::string& unit) const;

  Loop& loop_;
  Bus& bus_;
  std::map<std::string, std::shared_ptr<PendingStop>> pending_;
};

}  // namespace ptyd
