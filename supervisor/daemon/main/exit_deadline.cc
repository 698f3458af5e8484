#include "supervisor/daemon/main/exit_deadline.h"

#include <unistd.h>

#include <cstdlib>
#include <thread>

#include "base/log.h"

namespace ptyd {

void SetExitDeadline(Duration patience) {
  std::thread([patience] {
    std::this_thread::sleep_for(patience);
    LogWarning(
        "leaving without waiting longer for the journal, a disk, the user database or D-Bus");
    _exit(EXIT_SUCCESS);
  }).detach();
}

}  // namespace ptyd
