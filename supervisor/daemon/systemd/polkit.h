#pragma once

#include <memory>

#include "base/status.h"
#include "supervisor/daemon/loop/loop.h"
#include "supervisor/daemon/session/interfaces/gatekeeper.h"

namespace ptyd {

// Asks polkitd, on a connection of its own: a person may take minutes over a password, and must
// not use up the calls that systemd's connection may have open. No answer is a denial.
absl::StatusOr<std::unique_ptr<Authority>> CreatePolkitAuthority(Loop& loop);

}  // namespace ptyd
