#pragma once

#include <memory>

#include "supervisor/daemon/loop/loop.h"
#include "supervisor/daemon/session/interfaces/screens.h"
#include "supervisor/daemon/session/registry.h"

namespace ptyd {

// The sessions' screens. Emulating a terminal means parsing whatever a program prints, which root
// must not do, so each screen is kept by a confined ptyd-screen process. In this folder:
//
//   session_screen   feeds one session's process, and replaces it when it fails
//   answerer         decides whether that process or a viewer answers a terminal query
//   helper           the channel to one process
//   process          starts and kills processes
//
// Create it before the registry has any session.
std::unique_ptr<Screens> CreateScreens(Loop& loop, Registry& registry);

}  // namespace ptyd
