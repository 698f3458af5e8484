#pragma once

#include "supervisor/core/audit.h"
#include "supervisor/core/backend.h"
#include "supervisor/core/gatekeeper.h"
#include "supervisor/core/leases.h"
#include "supervisor/core/loop.h"
#include "supervisor/core/recordings.h"
#include "supervisor/core/registry.h"
#include "supervisor/core/screens.h"
#include "supervisor/core/spawner.h"
#include "supervisor/server/work_slots.h"

namespace ptyd {

// What requests are served from. All of it outlives the server.
struct Services {
  Loop& loop;
  Backend& backend;
  Gatekeeper& gatekeeper;
  Audit& audit;
  Registry& registry;
  Spawner& spawner;
  Leases& leases;
  Screens& screens;
  Recordings& recordings;
  WorkSlots manager_calls{512, "signals and checks"};
  WorkSlots journal_reads{8, "requests for history"};
  // The daemon is about to exit. Spawns are left unanswered, for their clients to repeat.
  bool draining = false;
};

}  // namespace ptyd
