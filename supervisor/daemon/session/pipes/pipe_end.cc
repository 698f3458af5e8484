#include "supervisor/daemon/session/pipes/pipe_end.h"

#include <fcntl.h>

#include <utility>

namespace ptyd {

absl::Status PipeEnd::Open(UniqueFd fd, uint32_t events, std::function<void()> on_ready) {
  const auto once = [this, on_ready = std::move(on_ready)](uint32_t) {
    watch_->SetEvents(0);
    on_ready();
  };
  events_ = events;
  fd_ = std::make_shared<const UniqueFd>(std::move(fd));
  PTYD_ASSIGN_OR_RETURN(watch_, share_.Watch(fd_->get(), events, once));
  return absl::OkStatus();
}

SharedFd PipeEnd::Release() {
  Retire();
  return std::move(fd_);
}

// The job is never withdrawn, as that could close the pipe on the loop.
void PipeEnd::Use(std::function<Worker::Completion(int fd)> job) {
  *in_use_ = true;
  share_.RunPipeWork([in_use = std::weak_ptr(in_use_), fd = fd_, job = std::move(job)] {
    if (in_use.expired()) return Worker::Completion();
    return Worker::Completion([in_use, then = job(fd->get())] {
      if (in_use.expired()) return;
      *in_use.lock() = false;
      then();
    });
  });
}

void ForgetAndClose(Share& share, FdStore& store, std::map<std::string, SharedFd> fds) {
  if (fds.empty()) return;
  for (const auto& [name, fd] : fds) store.Forget(name);
  share.RunPipeWork([await_store = store.Barrier(), closed_with_the_job = std::move(fds)] {
    await_store();
    return Worker::Completion();
  });
}

void WidenIfBusy(int pipe, size_t bytes) {
  constexpr size_t kBusyBytes = 32 * kKiB;
  constexpr int kWide = kPipeBytes;
  if (bytes >= kBusyBytes && fcntl(pipe, F_GETPIPE_SZ) < kWide) fcntl(pipe, F_SETPIPE_SZ, kWide);
}

}  // namespace ptyd
