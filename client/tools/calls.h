#pragma once

#include <optional>
#include <semaphore>
#include <string>
#include <vector>

#include "base/status.h"
#include "client/tools/awaited.h"
#include "client/tools/exit_watch.h"
#include "client/tools/ledger.h"
#include "client/tools/limits.h"
#include "client/tools/parameters.h"
#include "client/tools/permissions.h"
#include "client/tools/sandboxes.h"
#include "client/tools/slots.h"
#include "client/tools/turns.h"
#include "ptyd/client.h"

// What each of the tools does with its arguments. Toolbox::Run picks one by name.
namespace ptyd::tools {

struct Caller {
  // Never empty: to the daemon, that would mean all of the user's sessions.
  std::string owner;
  // Ends the call, but never a session.
  Canceller canceller;
  // Unset if the host asks per tool, or not at all.
  std::optional<Approver> approver;
  // Set by the call, for Toolbox::LatestLine.
  mutable Awaited awaited;
};

// What all calls share. The Toolbox owns it.
struct SharedState {
  Style style;
  // The profile, environment and lease of every spawn.
  const SpawnOptions& spawn_defaults;
  Sandboxes& sandboxes;
  Slots& slots;
  Ledger& ledger;
  Turns& turns;
  ExitWatch& exits;
  std::counting_semaphore<kMaxConcurrentSearches>& searches;
};

// One call of a tool, on its own thread. `client` has the caller's owner and canceller.
struct ToolCall {
  SharedState shared;
  const Caller& caller;
  Client& client;

  bool compact() const { return shared.style == Style::kCompact; }
  // Fails if the host has deleted the caller's session.
  absl::Status CheckOwner() const;
  // Asks the host, if it is one that asks.
  absl::Status Ask(const PermissionRequest& request) const;
};

// Starts a session within the limits, in its sandbox. `remarks` is for AddRemarks.
absl::StatusOr<SessionInfo> Start(const ToolCall& call, const SpawnParameters& spawn,
                                  Json& remarks);
// Adds the hosts that the session's sandbox has refused since its last result.
absl::StatusOr<Json> WithUnreached(const ToolCall& call, const SessionInfo& session,
                                   absl::StatusOr<Json> result);

absl::StatusOr<Json> ShellTool(const ToolCall& call, const Json& arguments);
absl::StatusOr<Json> SpawnTool(const ToolCall& call, const Json& arguments);
absl::StatusOr<Json> WriteTool(const ToolCall& call, const Json& arguments);
absl::StatusOr<Json> ReadTool(const ToolCall& call, const Json& arguments);
absl::StatusOr<Json> ListTool(const ToolCall& call, const Json& arguments);
absl::StatusOr<Json> KillTool(const ToolCall& call, const Json& arguments);

}  // namespace ptyd::tools
