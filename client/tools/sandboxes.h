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
// A server that itself runs inside a sandbox has nothing to place: its sessions all go into that.
namespace ptyd::tools {

// Where a server's commands will run, as far as can be known before the first.
struct Whereabouts {
  // For the model: what they can write, see and reach. Empty if they are in no sandbox.
  std::string description;
  // Whether their profile's project is the repository. Unset if the policy did not say.
  std::optional<bool> repository;
};

// Fails if this daemon cannot give the sandbox that `defaults` names.
absl::StatusOr<Whereabouts> FindWhereabouts(Client& client, const SpawnOptions& defaults);

// Thread-safe.
class Sandboxes {
 public:
  // With `keep`, none is removed, and a later server with the same owner and project finds it.
  Sandboxes(Whereabouts whereabouts, bool keep);

  const std::string& description() const { return description_; }

  // Names the sandbox of a spawn by `client`'s owner, unless `options` does, and fixes it to
  // `project`. Leaves `options` alone if it names none and its profile's project is no repository.
  absl::Status Place(Client& client, const std::string& project, SpawnOptions& options);

  // A spawn's `failure`, with a description if the sandbox may have hidden what it lacked.
  absl::Status Blame(const absl::Status& failure, Client& client,
                     const SpawnOptions& options) const;

  // The status of `session`'s sandbox, the first time that Place has led to that one.
  std::optional<SandboxStatus> Introduce(Client& client, const SessionInfo& session);

  // Those of `owner`, or of all owners.
  absl::Status Remove(const Client& client, const std::optional<std::string>& owner);

 private:
  absl::StatusOr<bool> ProjectIsRepository(Client& client, const SpawnOptions& options);

  const std::string description_;
  const bool keep_;
  // Part of each name, so that no other server removes what this one uses.
  const std::string instance_;
  std::mutex mutex_;
  // Asked only until it is known, because each question counts against the user's spawn rate.
  std::optional<bool> repository_;
  // By owner and name: the id that the agent has been told of, if any.
  std::map<std::pair<std::string, std::string>, std::string> placed_;
};

}  // namespace ptyd::tools
