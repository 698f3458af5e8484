#pragma once

#include <string>

#include "base/status.h"
#include "supervisor/ipc/launch_record.h"

// What a sandbox may write is decided by files that an earlier sandbox could write: a `.git` file
// can name any directory. So a git directory outside the work tree is believed only if it names the
// work tree in turn, which takes the right to write there.
namespace ptyd {

struct Project {
  std::string root;
  // For a linked worktree or a submodule: the git directory outside `root` that has its objects.
  std::string repository;
  // Where git keeps this work tree's HEAD and index. Empty if there is no repository.
  std::string git_directory;
};

// The work tree that holds `directory`, a path without links, or else `directory` itself. An error
// says why the rules do not let it be a project.
absl::StatusOr<Project> FindRepository(const LaunchRules& rules, const std::string& directory);

}  // namespace ptyd
