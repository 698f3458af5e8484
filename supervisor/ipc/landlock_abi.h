#pragma once

#include <linux/landlock.h>
#include <sys/syscall.h>
#include <unistd.h>

// Which Landlock the kernel has. The launcher needs to know, and the daemon warns ahead of it.
namespace ptyd {

inline constexpr long kAbiWithScopes = 6;
inline constexpr long kAbiWithNamedSockets = 9;

inline constexpr char kLandlockIsTooOldForNetwork[] =
    "a sandbox with the host's network cannot block its abstract sockets: that needs Linux 6.12 "
    "with Landlock on. To do without, set sandbox.landlock = false in the profile";
inline constexpr char kLandlockIsTooOldForSignals[] =
    "the sandbox cannot have a /proc of its own here, and to block signals to outside processes "
    "without one needs Linux 6.12 with Landlock on. To do without, set sandbox.landlock = false in "
    "the profile";

// Negative if there is none.
inline long LandlockAbi() {
  return syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

}  // namespace ptyd
