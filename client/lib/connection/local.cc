#include "client/lib/connection/local.h"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/io.h"
#include "base/paths.h"
#include "base/socket.h"
#include "proto/errors.h"
#include "proto/limits.h"

namespace ptyd::client {
namespace {

constexpr char kAccessGroup[] = "ptyd";
constexpr size_t kMaxAccountEntryBytes = 256 * kKiB;
constexpr size_t kMaxProcStatusBytes = 1 * kMiB;
constexpr mode_t kUsualUmask = 022;

bool PathExists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

// `manager` is "system" or "user".
bool SocketUnitInstalled(const char* manager) {
  return std::ranges::any_of(std::array{"/etc", "/usr/local/lib", "/usr/lib"}, [&](auto* prefix) {
    return PathExists(absl::StrCat(prefix, "/systemd/", manager, "/ptyd.socket"));
  });
}

std::string OwnAccountName() {
  std::vector<char> buffer(kMaxAccountEntryBytes);
  passwd entry{};
  passwd* found = nullptr;
  getpwuid_r(geteuid(), &entry, buffer.data(), buffer.size(), &found);
  return found != nullptr ? entry.pw_name : "USER";
}

bool ListedInAccessGroup(const std::string& account) {
  std::vector<char> buffer(kMaxAccountEntryBytes);
  group entry{};
  group* found = nullptr;
  getgrnam_r(kAccessGroup, &entry, buffer.data(), buffer.size(), &found);
  if (found == nullptr) return false;
  for (char** member = entry.gr_mem; *member != nullptr; ++member) {
    if (account == *member) return true;
  }
  return false;
}

std::string AdviceOnAccess() {
  const std::string account = OwnAccountName();
  if (ListedInAccessGroup(account)) {
    return "You joined the group ptyd after this login began. Fix: log in again, or run: newgrp "
           "ptyd";
  }
  return absl::StrCat("You are not in the group ptyd. Fix: sudo usermod -aG ptyd ", account,
                      ", then log in again");
}

std::string AdviceOnSystemSocket(int error) {
  if (error == EACCES) return AdviceOnAccess();
  if (!SocketUnitInstalled("system")) {
    return "The daemon is not installed. Fix: install the package ptyd";
  }
  if (!PathExists("/run/systemd/system")) {
    return "systemd is not running here. Fix: run ptyd --direct --socket PATH, and set "
           "PTYD_SOCKET=PATH";
  }
  return "The socket is not started. Fix: sudo systemctl enable --now ptyd.socket";
}

std::string AdviceOnUserSocket() {
  if (!PathExists(absl::StrCat("/run/user/", geteuid(), "/systemd/private"))) {
    return absl::StrCat("You have no systemd user manager. Fix: sudo loginctl enable-linger ",
                        OwnAccountName());
  }
  if (!SocketUnitInstalled("user")) {
    return "The daemon is not installed. Fix: install the package ptyd";
  }
  return "The socket is not started. Fix: systemctl --user enable --now ptyd.socket";
}

std::string AdviceOnConnect(const std::string& path, int error) {
  if (error == EAGAIN) return "The daemon is not taking connections; it may be hung or overloaded";
  if (error != ENOENT && error != ECONNREFUSED && error != EACCES) return "";
  if (path == kInnerSocketPath) return "This sandbox is ending, or its profile allows no sessions";
  if (error == ENOENT && PathExists(kInnerSocketPath)) {
    return "This is a sandbox, which has a socket of its own. Fix: drop --socket and PTYD_SOCKET";
  }
  if (error == ENOENT && secure_getenv("PTYD_SANDBOX") != nullptr) {
    return "This is a sandbox whose profile allows no sessions. Fix: set sessions = true in it";
  }
  if (path == kSystemSocketPath) return AdviceOnSystemSocket(error);
  if (path == UserSocketPath(geteuid())) return AdviceOnUserSocket();
  if (error == EACCES) return "Fix: check the permissions of the socket and its directories";
  return "Nothing listens there. Fix: start the daemon, or correct --socket or PTYD_SOCKET";
}

absl::Status Unreachable(const std::string& path, const absl::Status& cause) {
  const std::string advice = AdviceOnConnect(path, ErrnoOf(cause));
  const std::string message = absl::StrCat("cannot reach the supervisor: ", cause.message(),
                                           advice.empty() ? "" : "\n", advice);
  return WithErrno(MakeError(wire::Error::UNAVAILABLE, message), ErrnoOf(cause));
}

absl::Status CheckPeer(const Endpoint& endpoint, const std::string& path, uid_t peer) {
  const uid_t own_daemon = path == kSystemSocketPath ? 0 : geteuid();
  const uid_t expected = endpoint.peer_uid.value_or(own_daemon);
  if (peer == expected || (peer == 0 && !endpoint.peer_uid)) return absl::OkStatus();
  const std::string message =
      absl::StrCat(path, " is served by uid ", peer, ", not by uid ", expected,
                   " (EPERM)\nNothing was sent to it. If you trust it, pass --peer-uid ", peer);
  return WithErrno(MakeError(wire::Error::UNAVAILABLE, message), EPERM);
}

// umask(2) can only be read by changing it, under the feet of other threads.
mode_t OwnUmask() {
  constexpr std::string_view kLabel = "\nUmask:";
  const std::string status = ReadFile("/proc/self/status", kMaxProcStatusBytes).value_or("");
  const size_t at = status.find(kLabel);
  if (at == std::string::npos) return kUsualUmask;
  return static_cast<mode_t>(std::strtoul(status.c_str() + at + kLabel.size(), nullptr, 8));
}

}  // namespace

std::string SocketPath(const Endpoint& endpoint) {
  if (!endpoint.socket_path.empty()) return endpoint.socket_path;
  const char* path = secure_getenv("PTYD_SOCKET");
  if (!endpoint.user && path != nullptr && *path != '\0') return path;
  // Agent hosts start their tools without the environment, so the file alone has to tell.
  if (PathExists(kInnerSocketPath)) return kInnerSocketPath;
  return endpoint.user ? UserSocketPath(geteuid()) : kSystemSocketPath;
}

absl::StatusOr<UniqueFd> ConnectLocal(const Endpoint& endpoint) {
  const std::string path = SocketPath(endpoint);
  absl::StatusOr<UniqueFd> socket = ConnectUnix(path);
  if (!socket.ok()) return Unreachable(path, socket.status());
  PTYD_ASSIGN_OR_RETURN(const Credentials peer, PeerCredentials(socket->get()));
  PTYD_RETURN_IF_ERROR(CheckPeer(endpoint, path, peer.uid));
  return socket;
}

std::string AdviceOnSilence(const Endpoint& endpoint) {
  const std::string path = SocketPath(endpoint);
  if (path == kSystemSocketPath) return "\nSee why: systemctl status ptyd.service";
  if (path == UserSocketPath(geteuid())) return "\nSee why: systemctl --user status ptyd.service";
  return "";
}

Surroundings OwnSurroundings() {
  Surroundings own{.umask = OwnUmask()};
  std::array<char, PATH_MAX> cwd{};
  if (getcwd(cwd.data(), cwd.size()) != nullptr) own.cwd = cwd.data();
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    own.env.emplace_back(*entry);
  }
  return own;
}

}  // namespace ptyd::client
