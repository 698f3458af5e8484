#pragma once

#include <string>

#include "base/status.h"
#include "client/mcp/channel.h"
#include "client/tools/toolbox.h"

namespace ptyd::mcp {

struct ServerOptions {
  Endpoint endpoint;
  tools::ToolboxOptions tools;
  // For all calls but opencode's, which name theirs. If empty, each chat gets one of its own.
  std::string owner;
  // Serve the opencode plugin, with these additions to MCP:
  //
  //   from the plugin  `_meta["ptyd/project"]` {directory, worktree} in every call
  //                    `ptyd/deleteOwner` {owner}: remove its sessions and refuse it from now on
  //                    `ptyd/clearOwner` {owner}: only remove its sessions
  //   to the plugin    `ptyd/approve` {call, permission, resources} -> {approved, reason}
  //                    `ptyd/exit` {owner, notice}, a notification
  //                    `ptyd/expectExit` {owner, notice}: the one to give if the helper dies first
  bool helper = false;
};

// Serves the agent tools over the Model Context Protocol until `channel` ends, and then removes
// the sessions that are not to be kept. Fails at once unless the supervisor is available.
absl::Status Serve(Channel& channel, const ServerOptions& options);

}  // namespace ptyd::mcp
