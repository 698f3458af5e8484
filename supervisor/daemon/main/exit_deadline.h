#pragma once

#include "base/clock.h"

namespace ptyd {

// Ends the process with status 0 after `patience`, unless it has ended by then.
//
// On its way out the daemon waits for its workers and flushes its bus connections. Any of them can
// be stuck on journald, a disk, the user database or the bus, and until the daemon has gone, the
// next one cannot start. Leaving early is safe, since what is stored is valid at every instant.
void SetExitDeadline(Duration patience);

}  // namespace ptyd
