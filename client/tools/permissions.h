#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/status.h"
#include "client/tools/parameters.h"
#include "ptyd/requests.h"

// What a host asks its user, and matches its own rules against.
namespace ptyd::tools {

struct PermissionRequest {
  // "shell" or "external_directory".
  std::string permission;
  // Each must be allowed.
  std::vector<std::string> resources;
};

// A host that can ask about each command. It runs on this machine.
struct Approver {
  // Commands start in `directory`. Both count as the project.
  std::string directory;
  std::string worktree;
  // Blocks until the user has answered.
  std::function<absl::Status(const PermissionRequest&)> approve;
};

// As it could be typed into bash, with no control character left in it.
std::string QuoteCommand(const std::vector<std::string>& argv);

// The whole line, and each command in it.
PermissionRequest AskToRun(const std::string& line);
PermissionRequest AskToSpawn(const SpawnParameters& spawn);
// If `write.typing.write.secret` is set, the input is masked.
PermissionRequest AskToWrite(const SessionInfo& session, const WriteParameters& write);
PermissionRequest AskToKill(const SessionInfo& session, const KillParameters& kill);

struct Workdir {
  // With no symbolic link in it.
  std::string path;
  DirectoryIdentity identity;
  bool outside_project = false;
};

absl::StatusOr<Workdir> ResolveWorkdir(const Approver& approver, const std::string& workdir);
PermissionRequest AskToEnter(const Workdir& workdir);

}  // namespace ptyd::tools
