#pragma once

#include <cstdint>
#include <string_view>

#include "base/status.h"
#include "ptyd/client.h"
#include "terminal/snapshot.h"

namespace ptyd::client {

struct ScreenAnswer {
  terminal::ScreenSnapshot snapshot;
  uint64_t cursor = 0;
};

// What ptyd-screen says. The session's output may have subverted that process.
absl::StatusOr<ScreenAnswer> AskScreen(Client& client, std::string_view session,
                                       const terminal::ScreenRequest& request);

}  // namespace ptyd::client
