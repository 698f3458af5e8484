#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/unique_fd.h"
#include "supervisor/helpers/keeper/view/file_view.h"
#include "supervisor/helpers/keeper/view/guard/hazards.h"
#include "supervisor/ipc/launch_record.h"

// A profile's `project`, `home`, `toolchains` and `protected` name no paths. This finds the paths
// that they mean for one user in one directory, and plans the sandbox's file view from them.
//
//   git/     finds the repository, and copies the user's identity
//   home/    keeps private homes, and finds the real home's toolchains
//   guard/   finds what programs outside would run, and watches it while the sandbox lasts
namespace ptyd {

// What the keeper needs of that for as long as the sandbox lasts.
struct Workplace {
  // Unset if nothing is protected.
  std::optional<Baseline> baseline;
  UniqueFd home_lock;
  // As in keeper::Welcome.
  std::vector<std::string> variables;
};

// Fills `workplace` and enters the project's root, or fails the launch. `directory` has passed the
// profile's rules, and is where the search for the project starts.
FileView PlanWorkplace(const LaunchRecord& record, const std::string& directory,
                       Workplace& workplace);

}  // namespace ptyd
