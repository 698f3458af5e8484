#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "base/status.h"
#include "base/unique_fd.h"
#include "proto/limits.h"
#include "supervisor/daemon/loop/share.h"

namespace ptyd {

// The size of a busy pipe, and the most that one read takes from it.
inline constexpr size_t kPipeBytes = 256 * kKiB;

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
  void Close();

  bool is_open() const { return fd_ != nullptr; }
  int fd() const { return fd_->get(); }

  void Await() { watch_->SetEvents(events_); }

  // Runs `job` on another thread, and then its completion on the loop. One job at a time.
  void Use(std::function<Worker::Completion(int fd)> job);
  bool in_use() const { return *in_use_; }

 private:
  Share& share_;
  std::shared_ptr<const UniqueFd> fd_;
  uint32_t events_ = 0;
  std::unique_ptr<FdWatch> watch_;
  // A job watches it, to know whether this still exists.
  const std::shared_ptr<bool> in_use_ = std::make_shared<bool>(false);
};

// For a job that moves `bytes`: enlarges the pipe if it is busy. Most never are, and the kernel
// counts a pipe's size against the account that made it.
void WidenIfBusy(int pipe, size_t bytes);

}  // namespace ptyd
