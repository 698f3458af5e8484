#include "supervisor/daemon/main/listener.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <filesystem>

#include "base/io.h"
#include "base/socket.h"

namespace ptyd {
namespace {

absl::StatusOr<UniqueFd> LockRuntimeDirectory(const std::filesystem::path& directory) {
  if (mkdir(directory.c_str(), 0755) < 0 && errno != EEXIST)
    return ErrnoError(errno, directory.string());
  PTYD_ASSIGN_OR_RETURN(UniqueFd lock,
                        OpenFile(directory / "ptyd.lock", O_RDWR | O_CREAT | O_NOFOLLOW, 0600));
  if (flock(lock.get(), LOCK_EX | LOCK_NB) < 0)
    return ErrnoError(errno, "another ptyd serves this service manager");
  return lock;
}

// A killed daemon leaves its socket's file behind.
void RemoveIfDeadSocket(const std::string& path) {
  std::error_code ignored;
  if (std::filesystem::is_socket(path, ignored) &&
      ErrnoOf(ConnectUnix(path).status()) == ECONNREFUSED) {
    unlink(path.c_str());
  }
}

}  // namespace

absl::StatusOr<std::unique_ptr<Listener>> Listener::Claim(const DaemonOptions& options,
                                                          UniqueFd inherited) {
  if (options.mode == wire::MODE_SYSTEM && (!inherited || geteuid() != 0)) {
    return absl::FailedPreconditionError(
        "the system's daemon is started by `systemctl start ptyd.socket`; without root, see --user "
        "and --direct");
  }
  auto listener = std::make_unique<Listener>();
  if (options.mode != wire::MODE_DIRECT) {
    PTYD_ASSIGN_OR_RETURN(
        listener->lock_,
        LockRuntimeDirectory(std::filesystem::path(options.socket_path).parent_path()));
  }
  listener->socket_ = std::move(inherited);
  if (listener->socket_) return listener;
  RemoveIfDeadSocket(options.socket_path);
  PTYD_ASSIGN_OR_RETURN(listener->socket_, ListenUnix(options.socket_path, 0600));
  listener->own_path_ = options.socket_path;
  return listener;
}

Listener::~Listener() {
  if (!own_path_.empty()) unlink(own_path_.c_str());
}

}  // namespace ptyd
