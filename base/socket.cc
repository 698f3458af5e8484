#include "base/socket.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace ptyd {
namespace {

// Makes a stream socket and applies `attach`, which is bind or connect, to it.
absl::StatusOr<UniqueFd> UnixSocketAt(const std::string& path,
                                      int (*attach)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.empty()) return ErrnoError(ENOENT, "empty socket path");
  if (path.size() >= sizeof(address.sun_path)) return ErrnoError(ENAMETOOLONG, path);
  path.copy(address.sun_path, path.size());
  UniqueFd fd(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!fd) return ErrnoError(errno, "socket");
  if (attach(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) < 0) {
    return ErrnoError(errno, path);
  }
  return fd;
}

absl::StatusOr<std::vector<gid_t>> PeerGroups(int socket) {
  socklen_t size = 0;
  if (getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, nullptr, &size) < 0 && errno != ERANGE) {
    return ErrnoError(errno, "SO_PEERGROUPS");
  }
  std::vector<gid_t> groups(size / sizeof(gid_t));
  if (getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, groups.data(), &size) < 0) {
    return ErrnoError(errno, "SO_PEERGROUPS");
  }
  return groups;
}

// Before Linux 6.5 the socket knows only a number, which may have been reused since the connect.
std::shared_ptr<const UniqueFd> PeerProcess(int socket, pid_t pid) {
  // SO_PEERPIDFD, which is newer than Debian 12's headers.
  constexpr int kPeerPidfd = 77;
  int fd = -1;
  socklen_t size = sizeof(fd);
  if (getsockopt(socket, SOL_SOCKET, kPeerPidfd, &fd, &size) < 0 && errno == ENOPROTOOPT) {
    fd = static_cast<int>(syscall(SYS_pidfd_open, pid, 0));
  }
  return fd < 0 ? nullptr : std::make_shared<const UniqueFd>(fd);
}

}  // namespace

absl::StatusOr<Credentials> PeerCredentials(int socket) {
  ucred peer{};
  socklen_t size = sizeof(peer);
  if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0) {
    return ErrnoError(errno, "SO_PEERCRED");
  }
  PTYD_ASSIGN_OR_RETURN(std::vector<gid_t> groups, PeerGroups(socket));
  return Credentials{peer.pid, peer.uid, peer.gid, std::move(groups),
                     PeerProcess(socket, peer.pid)};
}

absl::StatusOr<UniqueFd> ConnectUnix(const std::string& path) {
  return UnixSocketAt(path, connect);
}

absl::StatusOr<UniqueFd> ListenUnix(const std::string& path, mode_t mode) {
  PTYD_ASSIGN_OR_RETURN(UniqueFd fd, UnixSocketAt(path, bind));
  // Nobody can connect before listen(2), so the mode is set in time.
  if (chmod(path.c_str(), mode) < 0 || listen(fd.get(), SOMAXCONN) < 0) {
    return ErrnoError(errno, path);
  }
  return fd;
}

void RefuseDescriptors(int socket) {
  // SO_PASSRIGHTS, which is newer than Debian 12's headers.
  constexpr int kPassRights = 83;
  const int off = 0;
  setsockopt(socket, SOL_SOCKET, kPassRights, &off, sizeof(off));
}

absl::StatusOr<SocketPair> MakeSocketPair(int type) {
  std::array<int, 2> fds{};
  if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, fds.data()) < 0) {
    return ErrnoError(errno, "socketpair");
  }
  return SocketPair{UniqueFd(fds[0]), UniqueFd(fds[1])};
}

}  // namespace ptyd
