#pragma once

#include <functional>
#include <memory>
#include <semaphore>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "client/pool/client_pool.h"
#include "client/tools/calls.h"

// The tools that an agent is given (shell, spawn, write, read, list, kill), apart from any protocol
// that carries them. A server connects one Toolbox, and calls Run on a thread for each tool call.
// The Toolbox owns what those calls share: connections, session limits and exit notices.
namespace ptyd::tools {

struct ToolboxOptions {
  // Empty leaves the choice to the policy.
  std::string profile;
  // Nobody chose `profile`, so inside a sandbox it gives way to that sandbox's.
  bool profile_is_default = false;
  // Empty: each owner gets one if the profile's project is the repository.
  std::string sandbox;
  std::vector<std::string> pass_env = {"PATH"};
  SessionLimits limits;
  // Sessions outlive this process. Otherwise a lease removes them, however it ends.
  bool keep = false;
  // So do their sandboxes.
  bool keep_sandbox = false;
  // Give results to CompactText.
  bool compact = false;
  // Every session is recorded, so that all of its output can be read.
  bool record = false;
};

// The agent tools of one host process. Calls block, and any number of threads may make them.
class Toolbox {
 public:
  // Called from any thread, twice for each notice: at the spawn, with the notice to give should
  // this process die, and then with the real one, which is `due`.
  using ExitListener = std::function<void(const std::string& owner, Json notice, bool due)>;

  // Fails unless the supervisor is there and can start commands.
  static absl::StatusOr<std::unique_ptr<Toolbox>> Connect(const Endpoint& endpoint,
                                                          const ToolboxOptions& options,
                                                          ExitListener on_exit);

  Toolbox(const Client& client, Client prototype, Canceller stop, const ToolboxOptions& options,
          Whereabouts whereabouts, ExitListener on_exit);

  bool HasTool(std::string_view name) const;
  // "spawn, write, …".
  std::string ToolNames() const;

  // For the model: what its commands can write and see. Empty unless they run in a sandbox.
  const std::string& whereabouts() const { return sandboxes_.description(); }
  // As ToolDefinitions, with that said too.
  Json Definitions() const;

  // Give an error to MessageForModel.
  absl::StatusOr<Json> Run(std::string_view name, const Json& arguments, const Caller& caller);
  // The newest output of the session for which that call is waiting, if any.
  std::string LatestLine(const Caller& caller);

  // From now on the owner's calls fail, and it gets no notice. Never blocks.
  void MarkDeleted(const std::string& owner) { ledger_.MarkDeleted(owner); }

  // These return once the sessions' processes are gone, and the sandboxes that were made for them.
  // They miss a spawn that is under way.
  absl::Status RemoveSessionsOf(const std::string& owner);
  absl::Status RemoveLeasedSessions();

 private:
  absl::Status ExplainAbsence(const absl::Status& failure, const Json& arguments,
                              const Caller& caller) const;
  absl::Status RemoveIf(const std::function<bool(const SessionInfo&)>& selected);
  absl::Status RemoveOne(const SessionInfo& session);
  absl::Status RemoveSandboxes(const std::optional<std::string>& owner);
  ExitWatch::Listener ListenerFor(ExitListener on_exit);

  const Style style_;
  const SpawnOptions spawn_defaults_;
  Sandboxes sandboxes_;
  ClientPool pool_;
  Slots slots_;
  Ledger ledger_;
  Turns turns_;
  std::counting_semaphore<kMaxConcurrentSearches> searches_{kMaxConcurrentSearches};
  // Last, because its thread uses the others.
  ExitWatch exits_;
};

}  // namespace ptyd::tools
