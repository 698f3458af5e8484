#pragma once

#include "proto/ptyd.pb.h"
#include "supervisor/daemon/loop/loop.h"
#include "supervisor/daemon/loop/worker.h"
#include "supervisor/daemon/systemd/dbus/bus.h"
#include "supervisor/daemon/systemd/dbus/manager_calls.h"
#include "supervisor/daemon/systemd/processes/cgroups.h"
#include "supervisor/daemon/systemd/units/stop_jobs.h"

namespace ptyd {

// The parts of the back end that all of its units share.
struct ManagerContext {
  Loop& loop;
  wire::Mode mode;
  Bus& bus;
  StopJobs& stops;
  // For what goes through all of a unit's processes, or all logins.
  Worker& worker;
  const CgroupTree& cgroups;
  const manager::LaunchSettings& settings;
};

}  // namespace ptyd
