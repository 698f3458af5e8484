#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "base/status.h"
#include "ptyd/client.h"

// An agent's dev server and its curl must meet in one sandbox. And were that sandbox's project
// taken from `workdir`, the agent would choose what it may write. So this puts each owner's
// sessions in one sandbox, whose project is the host's, and removes it when the owner or the server
// goes.
//
// A server that itself runs inside a sandbox has nothing to do here: its sessions all go into that.
namespace ptyd::tools {

// Thread-safe.
class Sandboxes {
 public:
  // With `keep`, none is removed, and a later server with the same owner and project finds it.
  explicit Sandboxes(bool keep);

  // Names the sandbox of a spawn by `client`'s owner, unless `options` does, and fixes it to
  // `project`. Leaves `options` alone if it names none and its profile's project is no repository.
  absl::Status Place(Client& client, const std::string& project, SpawnOptions& options);

  // The status of `session`'s sandbox, the first time that Place has led to that one.
  std::optional<SandboxStatus> Introduce(Client& client, const SessionInfo& session);

  // Those of `owner`, or of all owners.
  absl::Status Remove(const Client& client, const std::optional<std::string>& owner);

 private:
  const bool keep_;
  // Part of each name, so that no other server removes what this one uses.
  const std::string instance_;
  std::mutex mutex_;
  // By owner and name: the id that the agent has been told of, if any.
  std::map<std::pair<std::string, std::string>, std::string> placed_;
};

// For the model: what a command with `options` can write, see and reach, as far as that can be
// known yet. Empty if it is in no sandbox. Fails if this daemon cannot give the one that it names.
absl::StatusOr<std::string> Whereabouts(Client& client, const SpawnOptions& options);

// A spawn's `failure`, with the whereabouts added if a sandbox may have hidden what it lacked.
absl::Status BlameSandbox(const absl::Status& failure, Client& client, const SpawnOptions& options);

}  // namespace ptyd::tools
