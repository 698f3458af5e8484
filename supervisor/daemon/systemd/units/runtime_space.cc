#include "supervisor/daemon/systemd/units/runtime_space.h"

#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <string>

#include "absl/strings/str_cat.h"
#include "proto/errors.h"

namespace ptyd {

absl::Status CheckRuntimeSpace(wire::Mode mode) {
  // Of blocks, and of inodes. A start takes a few of each, and a failed one has given them back.
  constexpr fsblkcnt_t kLeastFree = 8;
  const std::string directory =
      mode == wire::MODE_USER ? absl::StrCat("/run/user/", geteuid()) : "/run";
  struct statvfs space {};
  if (statvfs((directory + "/systemd").c_str(), &space) < 0) return absl::OkStatus();
  // A total of 0 means no limit.
  const bool full = (space.f_blocks != 0 && space.f_bavail < kLeastFree) ||
                    (space.f_files != 0 && space.f_favail < kLeastFree);
  if (!full) return absl::OkStatus();
  return WithReason(wire::Error::UNAVAILABLE,
                    ErrnoError(ENOSPC, directory + " is full, so systemd cannot create units"));
}

}  // namespace ptyd
