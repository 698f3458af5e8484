#include "supervisor/daemon/access/policy/policy_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdlib>

#include "base/io.h"
#include "proto/errors.h"

namespace ptyd {
namespace {

constexpr size_t kMaxPolicyBytes = 256 * kKiB;

absl::Status CheckRootsOwn(int fd) {
  struct stat status {};
  if (fstat(fd, &status) < 0) return ErrnoError(errno, "fstat");
  if (S_ISREG(status.st_mode) && status.st_uid == 0 &&
      (status.st_mode & (S_IWGRP | S_IWOTH)) == 0) {
    return absl::OkStatus();
  }
  return absl::PermissionDeniedError("must be a file that root owns and nobody else can write");
}

absl::StatusOr<std::string> ReadPolicyText(const std::string& path, PolicyOwner owner) {
  // Root's daemon must not hang on a FIFO.
  const int flags = O_RDONLY | O_NOCTTY | (owner == PolicyOwner::kRoot ? O_NONBLOCK : 0);
  PTYD_ASSIGN_OR_RETURN(const UniqueFd file, OpenFile(path, flags));
  if (owner == PolicyOwner::kRoot) PTYD_RETURN_IF_ERROR(Annotate(CheckRootsOwn(file.get()), path));
  absl::StatusOr<std::string> text = ReadAll(file.get(), kMaxPolicyBytes);
  if (!text.ok()) return Annotate(text.status(), path);
  return text;
}

}  // namespace

std::string UserPolicyPath() {
  const char* config = secure_getenv("XDG_CONFIG_HOME");
  if (config != nullptr && *config == '/') return std::string(config) + "/ptyd/policy.toml";
  const char* home = secure_getenv("HOME");
  return home != nullptr && *home == '/' ? std::string(home) + "/.config/ptyd/policy.toml" : "";
}

absl::StatusOr<Policy> LoadPolicy(const std::string& path, PolicyOwner owner,
                                  size_t fd_store_capacity) {
  const absl::StatusOr<std::string> text = ReadPolicyText(path, owner);
  if (!text.ok()) return WithReason(wire::Error::BROKEN_POLICY, text.status());
  return ParsePolicy(*text, path, fd_store_capacity);
}

}  // namespace ptyd
