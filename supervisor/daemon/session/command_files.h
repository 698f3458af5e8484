#pragma once

#include <cstddef>
#include <string_view>

#include "base/status.h"
#include "base/unique_fd.h"
#include "proto/ptyd.pb.h"

namespace ptyd {

// The two memfds that hold a new session's command. Filling them with a long command takes
// milliseconds, so they are made before the session is, on any thread.
struct CommandFiles {
  static absl::StatusOr<CommandFiles> Make(const wire::Spawn& spawn, std::string_view record);

  // From SessionFile::Begin.
  UniqueFd session;
  // Sealed, for ptyd-launch.
  UniqueFd launch_record;
  size_t launch_record_bytes = 0;
};

}  // namespace ptyd
