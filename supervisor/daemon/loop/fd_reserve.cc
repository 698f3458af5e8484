#include "supervisor/daemon/loop/fd_reserve.h"

#include <sys/resource.h>

#include <cerrno>

#include "absl/strings/str_cat.h"
#include "proto/errors.h"

namespace ptyd {
namespace {

constexpr rlim_t kReservedFds = 32;

}  // namespace

absl::Status CheckFdReserve(int newest_fd) {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) < 0) return ErrnoError(errno, "getrlimit");
  // The kernel gives the lowest free number, so all below it are in use.
  if (static_cast<rlim_t>(newest_fd) + kReservedFds < limit.rlim_cur) return absl::OkStatus();
  return ErrnoError(EMFILE, absl::StrCat("it may have ", limit.rlim_cur, " descriptors"));
}

absl::Status AsLimitIfExhausted(const absl::Status& status) {
  const int error = ErrnoOf(status);
  if (error != EMFILE && error != ENFILE && error != ENOMEM && error != ETOOMANYREFS) return status;
  return WithReason(wire::Error::LIMIT_REACHED,
                    Annotate(status, "the daemon is at a system limit"));
}

}  // namespace ptyd
