#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "base/status.h"
#include "base/unique_fd.h"
#include "proto/limits.h"
#include "supervisor/daemon/loop/share.h"
#include "supervisor/daemon/storage/fd_store.h"

namespace ptyd {

// The size of a busy pipe, and the most that one read takes from it.
inline constexpr size_t kPipeBytes = 256 * kKiB;

using SharedFd = std::shared_ptr<const UniqueFd>;

// The daemon's end of a pipe whose other end is a command's.
//
// Reading, writing and closing a pipe all wait for its lock, even with O_NONBLOCK. The command can
// hold that lock for as long as it likes, by a splice(2) from a quiet socket. So the loop only ever
// polls a pipe, and all else is done on one of the user's threads.
class PipeEnd {
 public:
  explicit PipeEnd(Share& share) : share_(share) {}

  // `fd` is non-blocking. `on_ready` is called once for each Await.
  absl::Status Open(UniqueFd fd, uint32_t events, std::function<void()> on_ready);
  // Ends its use. The descriptor stays until Release, as the fd store's copy does.
  void Retire() { watch_.reset(); }
  // Retires it, and gives the descriptor for ForgetAndClose. Null if there is none.
  SharedFd Release();

  bool is_open() const { return watch_ != nullptr; }
  int fd() const { return fd_->get(); }

  void Await() { watch_->SetEvents(events_); }

  // Runs `job` on another thread, and then its completion on the loop. One job at a time.
  void Use(std::function<Worker::Completion(int fd)> job);
  bool in_use() const { return *in_use_; }

 private:
  Share& share_;
  SharedFd fd_;
  uint32_t events_ = 0;
  std::unique_ptr<FdWatch> watch_;
  // A job watches it, to know whether this still exists.
  const std::shared_ptr<bool> in_use_ = std::make_shared<bool>(false);
};

// Takes `fds` out of the store by their names, and only then closes them, on one of `share`'s
// threads. The last close of a pipe is the one that waits for its lock, and it must not be
// systemd's: before version 254, that would stop all of PID 1.
void ForgetAndClose(Share& share, FdStore& store, std::map<std::string, SharedFd> fds);

// For a job that moves `bytes`: enlarges the pipe if it is busy. Most never are, and the kernel
// counts a pipe's size against the account that made it.
void WidenIfBusy(int pipe, size_t bytes);

}  // namespace ptyd
