#pragma once

#include <sys/types.h>

#include <vector>

#include "base/unique_fd.h"

namespace ptyd::reaper {

// A session's orphans in a shared sandbox. They fall to the sandbox's init and not to the reaper,
// because no process is adopted from outside its pid namespace. Each session has a mount namespace
// of its own that it cannot leave, and that tells its orphans from those of the others.
class SandboxOrphans {
 public:
  // For a session outside any shared sandbox, which has none.
  SandboxOrphans() = default;
  // `command` is the session's main process, and has not been waited for.
  SandboxOrphans(pid_t init, pid_t command);

  // With their descendants.
  std::vector<pid_t> List() const;

 private:
  pid_t init_ = 0;
  // Held so that no later namespace can get its inode number.
  UniqueFd mounts_;
};

}  // namespace ptyd::reaper
