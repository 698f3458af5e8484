#pragma once

#include "supervisor/core/audit.h"
#include "supervisor/core/backend.h"
#include "supervisor/core/gatekeeper.h"
#include "supervisor/core/leases.h"
#include "supervisor/core/recordings.h"
#include "supervisor/core/registry.h"
#include "supervisor/core/screens.h"
#include "supervisor/core/spawner.h"

namespace ptyd {

// What requests are served from. All of it outlives the server. There is no Loop here: work is
// scheduled on the caller's Share.
struct Services {
  Backend& backend;
  Gatekeeper& gatekeeper;
  Audit& audit;
  Registry& registry;
  Spawner& spawner;
  Leases& leases;
  Screens& screens;
  Recordings& recordings;
  // The daemon is about to exit. Spawns are left unanswered, for their clients to repeat.
  bool draining = false;
};

}  // namespace ptyd
