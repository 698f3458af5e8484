#pragma once

#include "supervisor/daemon/session/interfaces/audit.h"
#include "supervisor/daemon/session/interfaces/backend.h"
#include "supervisor/daemon/session/interfaces/gatekeeper.h"
#include "supervisor/daemon/session/interfaces/recordings.h"
#include "supervisor/daemon/session/interfaces/screens.h"
#include "supervisor/daemon/session/leases.h"
#include "supervisor/daemon/session/registry.h"
#include "supervisor/daemon/session/sandbox/sandboxes.h"
#include "supervisor/daemon/session/spawner.h"

namespace ptyd {

// What requests are served from. All of it outlives the server. There is no Loop here: work is
// scheduled on the caller's Share.
struct Services {
  Backend& backend;
  Gatekeeper& gatekeeper;
  Audit& audit;
  Registry& registry;
  Sandboxes& sandboxes;
  Spawner& spawner;
  Leases& leases;
  Screens& screens;
  Recordings& recordings;
  const Shares& shares;
  const LoopFigures& loop_figures;
  // The daemon is about to exit. Spawns are left unanswered, for their clients to repeat.
  bool draining = false;
};

}  // namespace ptyd
