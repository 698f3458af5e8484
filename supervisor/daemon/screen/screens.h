#pragma once

#include <memory>

#include "supervisor/daemon/loop/loop.h"
#include "supervisor/daemon/session/interfaces/screens.h"
#include "supervisor/daemon/session/registry.h"

namespace ptyd {

// Screens kept by ptyd-screen processes. Create it before the registry has any session.
std::unique_ptr<Screens> CreateScreens(Loop& loop, Registry& registry);

}  // namespace ptyd
