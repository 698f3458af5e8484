#pragma once

#include <sys/types.h>

#include <memory>
#include <string>
#include <vector>

#include "base/status.h"
#include "base/unique_fd.h"

namespace ptyd {

struct CallerProcess;

// Who is at the other end of a Unix socket, as the kernel recorded it at connect(2).
struct Credentials {
  pid_t pid = 0;
  uid_t uid = 0;
  gid_t gid = 0;
  std::vector<gid_t> groups;
  // A pidfd, which tells whether `pid` still means that process. Null if there is none to be had.
  std::shared_ptr<const UniqueFd> process;
  // What the daemon found out about that process just after it connected, if anything.
  std::shared_ptr<const CallerProcess> when_connected;
  // Set by the daemon for a connection through the inner socket of this sandbox.
  std::string sandbox_id;
};
absl::StatusOr<Credentials> PeerCredentials(int socket);

// Both give non-blocking stream sockets. A listener whose backlog is full gives EAGAIN.
absl::StatusOr<UniqueFd> ConnectUnix(const std::string& path);
absl::StatusOr<UniqueFd> ListenUnix(const std::string& path, mode_t mode);

// From Linux 6.16, the peers of this socket, or of those that it accepts, can send no descriptors.
// The kernel closes an unwanted one on the reader's thread, and closing a socket can block.
void RefuseDescriptors(int socket);

struct SocketPair {
  UniqueFd ours;
  UniqueFd theirs;
};
absl::StatusOr<SocketPair> MakeSocketPair(int type);

}  // namespace ptyd
