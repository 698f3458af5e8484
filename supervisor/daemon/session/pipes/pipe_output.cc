#include "supervisor/daemon/session/pipes/pipe_output.h"

#include <fcntl.h>
#include <sys/epoll.h>

#include <algorithm>
#include <cerrno>
#include <optional>
#include <utility>

namespace ptyd {
namespace {

// Far more than two pipes hold. A process outside the unit may have one, and write for ever.
constexpr size_t kMaxDrainedBytes = 16 * kMiB;

}  // namespace

PipeOutput::PipeOutput(Share& share, std::shared_ptr<SessionFile> file, Callbacks callbacks)
    : file_(std::move(file)), callbacks_(std::move(callbacks)), output_(share), error_(share) {}

absl::Status PipeOutput::Open(UniqueFd fd, bool standard_error) {
  return pipe(standard_error).Open(std::move(fd), EPOLLIN, [this, standard_error] {
    MarkReady(standard_error);
    ReadIfDue();
  });
}

void PipeOutput::MarkReady(bool standard_error) {
  const PipeEnd& end = pipe(standard_error);
  if (end.is_open() && !end.in_use() && std::ranges::count(ready_, standard_error) == 0)
    ready_.push_back(standard_error);
}

void PipeOutput::Drain(std::function<void()> done) {
  on_drained_ = std::move(done);
  ReadIfDue();
}

void PipeOutput::ReadIfDue() {
  if (output_.in_use() || error_.in_use()) return;
  if (draining()) {
    MarkReady(false);
    MarkReady(true);
    if (ready_.empty()) return std::exchange(on_drained_, nullptr)();
    if (Room() == 0) return callbacks_.on_drain_stalled();
  }
  if (ready_.empty() || Room() == 0) return;
  const bool standard_error = ready_.front();
  ready_.pop_front();
  Read(standard_error, std::min(Room(), kPipeBytes));
}

// The reserve lets a session end, with every byte kept, while its holder is stalled. If a command
// has enlarged its pipes beyond that, its end waits for the holder too, unless it is being stopped.
size_t PipeOutput::Room() const {
  const Ring ring = file_->ring();
  const std::optional<uint64_t> needed = file_->FirstNeededCursor();
  if (!needed) return ring.capacity();
  const size_t reserve = draining() ? 0 : std::min(2 * kPipeBytes + kKiB, ring.capacity() / 2);
  const uint64_t taken = ring.end() - *needed + reserve;
  if (taken < ring.capacity()) return ring.capacity() - taken;
  return draining() && file_->status().has_stopper() ? ring.capacity() : 0;
}

void PipeOutput::Read(bool standard_error, size_t limit) {
  const size_t size = file_->BeginSplice(limit, standard_error);
  pipe(standard_error).Use([this, file = file_, size, standard_error, last = draining()](int fd) {
    const ssize_t count = splice(fd, nullptr, file->fd(), nullptr, size, SPLICE_F_NONBLOCK);
    int error = count < 0 ? errno : 0;
    // With no process left, an empty pipe is as good as a closed one.
    if (count == 0 || (error == EAGAIN && last)) error = EPIPE;
    if (count > 0) WidenIfBusy(fd, static_cast<size_t>(count));
    return Worker::Completion([this, standard_error, error] { OnRead(standard_error, error); });
  });
}

// `error` is EPIPE at the end of the stream.
void PipeOutput::OnRead(bool standard_error, int error) {
  const size_t bytes = file_->FinishSplice();
  if (draining()) drained_bytes_ += bytes;
  const bool goes_on = (error == 0 || error == EAGAIN) && drained_bytes_ < kMaxDrainedBytes;
  if (goes_on) {
    pipe(standard_error).Await();
  } else {
    pipe(standard_error).Retire();
    if (error != EPIPE) file_->ring().MarkBreak();
  }
  if (bytes > 0) callbacks_.on_output();
  if (error == EPIPE && !standard_error) {
    file_->Update([](stored::Status& status) { status.set_output_ended(true); });
    if (!draining()) callbacks_.on_ended();
  }
  ReadIfDue();
}

}  // namespace ptyd
