#pragma once

#include "supervisor/ipc/launch_record.h"

// Gives this process what the command would have inherited from its caller. None of it takes
// privilege: whatever had to be raised, the service manager has raised already.
namespace ptyd {

// Must come before the sandbox, whose /proc can be read-only.
void AdoptLoginUid(const Inheritance& inheritance);

// Must come last. Afterwards there may be no room for one more file or allocation.
void AdoptLimits(const Inheritance& inheritance);

}  // namespace ptyd
