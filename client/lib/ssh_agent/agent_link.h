#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <utility>

namespace ptyd::client {

// The symbolic link that one session has as its SSH_AUTH_SOCK. It lies in a directory of its own,
// below /run/user/UID/ptyd-agents, or below /tmp/ptyd-agents-UID for a user who has no such place:
//
//   agent   the link
//   first   a link to the agent that the session was started with, if it had one
//   pid     a link whose text is the pid of the session's command
//
// A change that fails costs the session its agent and nothing else, so none is reported.
class AgentLink {
 public:
  // For a session that is about to be started. Unset if there is no safe place for it.
  static std::optional<AgentLink> Create(const std::filesystem::path& first_agent);
  // One that Create made, whose directory is made again if need be. Unset for any other path.
  static std::optional<AgentLink> Open(const std::filesystem::path& path);
  // Removes those whose sessions have ended unwatched.
  static void RemoveAbandoned();

  std::filesystem::path path() const { return directory_ / "agent"; }
  // Empty if there is none.
  std::filesystem::path agent() const;
  std::filesystem::path first_agent() const;

  void PointAt(const std::filesystem::path& agent) const;
  void KeepFor(pid_t pid) const;
  void Remove() const;

 private:
  explicit AgentLink(std::filesystem::path directory) : directory_(std::move(directory)) {}

  std::filesystem::path directory_;
};

// The socket that `path` leads to, or else empty. Links are followed to their end, since one that
// led to another session's link, or to a user's own link to ours, could make a loop.
std::filesystem::path FindAgentSocket(const std::filesystem::path& path);

}  // namespace ptyd::client
