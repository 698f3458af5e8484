#pragma once

#include "proto/ptyd.pb.h"
#include "supervisor/core/loop.h"
#include "supervisor/core/worker.h"
#include "supervisor/systemd/bus.h"
#include "supervisor/systemd/manager_calls.h"
#include "supervisor/systemd/slices.h"
#include "supervisor/systemd/stop_jobs.h"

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
