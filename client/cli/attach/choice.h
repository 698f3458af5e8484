#pragma once

#include "base/status.h"
#include "ptyd/client.h"

namespace ptyd::cli {

// For `attach` with no ID: the only live session, or the one that the person picks from a list.
absl::StatusOr<SessionInfo> ChooseSession(Client& client);

}  // namespace ptyd::cli
