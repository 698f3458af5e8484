#include "ptyd/waiting.h"

#include <sys/eventfd.h>

#include <cerrno>
#include <utility>

#include "base/status.h"
#include "base/unique_fd.h"

namespace ptyd {

Deadline After(std::chrono::milliseconds delay) {
  const Deadline now = Deadline::clock::now();
  const auto room = std::chrono::duration_cast<std::chrono::milliseconds>(kNoDeadline - now);
  return delay < room ? now + delay : kNoDeadline;
}

absl::StatusOr<Canceller> Canceller::Create() {
  UniqueFd fd(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  if (!fd) return ErrnoError(errno, "eventfd");
  return Canceller(std::make_shared<const UniqueFd>(std::move(fd)));
}

Canceller Canceller::None() { return Canceller(nullptr); }

Canceller::Canceller(std::shared_ptr<const UniqueFd> fd) : fd_(std::move(fd)) {}

void Canceller::Cancel() const {
  if (fd_) eventfd_write(fd(), 1);
}

int Canceller::fd() const { return fd_ ? fd_->get() : -1; }

}  // namespace ptyd
