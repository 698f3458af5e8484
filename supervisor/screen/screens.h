#pragma once

#include <memory>

#include "supervisor/core/loop.h"
#include "supervisor/core/registry.h"
#include "supervisor/core/screens.h"

namespace ptyd {

// Screens kept by ptyd-screen processes. Create it before the registry has any session.
std::unique_ptr<Screens> CreateScreens(Loop& loop, Registry& registry);

}  // namespace ptyd
