#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>

#include "base/status.h"
#include "ptyd/client.h"

// The shells that the page starts. They are marked in the daemon, so a new gateway knows them.
namespace ptyd::web {

bool IsWorkspaceShell(const SessionInfo& session);

// Safe for many threads.
class Workspace {
 public:
  explicit Workspace(uint64_t max_busy_shells) : max_busy_shells_(max_busy_shells) {}

  // The live session called `name`, or else a new shell. Without a name, always a new one.
  absl::StatusOr<SessionInfo> Open(Client& client, const std::string& name);

 private:
  absl::StatusOr<SessionInfo> FindOrStart(Client& client, const std::string& name) const;

  uint64_t max_busy_shells_;
  std::mutex mutex_;
};

// Removes each workspace shell that has had no job, output or viewer for `idle_timeout`.
[[noreturn]] void RemoveIdleShellsForever(Client client, std::chrono::milliseconds idle_timeout);

}  // namespace ptyd::web
