#include "supervisor/daemon/session/terminal/terminal_io.h"

#include <sys/epoll.h>

#include <algorithm>
#include <array>
#include <utility>

#include "proto/limits.h"

namespace ptyd {
namespace {

// What one session may read before the others get their turn: as much as the kernel has ready at a
// time. Reading on would sleep until the kernel has refilled its buffer, even without blocking I/O,
// and every other session's echo would wait too.
constexpr size_t kReadTurnBytes = 4095;
// A smaller read has emptied the terminal, and an echo should not wait for a second one.
constexpr size_t kFloodReadBytes = 256;
// Observers hear of a flood in batches, each well within the smallest ring.
constexpr size_t kBatchBytes = 32 * kKiB;
constexpr std::chrono::milliseconds kBatchDelay{1};
// More than the kernel buffers in a PTY.
constexpr size_t kDrainReserveBytes = 128 * kKiB;
constexpr std::chrono::milliseconds kHungUpPause{100};

}  // namespace

TerminalIo::TerminalIo(Loop& loop, SessionFile& file, std::optional<Pty> pty, Callbacks callbacks)
    : loop_(loop),
      file_(file),
      pty_(pty ? std::make_shared<const Pty>(*std::move(pty)) : nullptr),
      callbacks_(std::move(callbacks)),
      input_(loop, file, this->pty(), [this](bool delivered) {
        UpdateWatch();
        if (delivered) callbacks_.on_input();
      }) {}

absl::Status TerminalIo::Start() {
  if (!pty_) return absl::OkStatus();
  PTYD_ASSIGN_OR_RETURN(
      watch_, loop_.Watch(pty_->master(), EPOLLIN, [this](uint32_t events) { OnReady(events); }));
  UpdateWatch();
  return absl::OkStatus();
}

// Only a read that finds nothing waits for the kernel to pass on what was last written.
void TerminalIo::ReadOutput() { ReadWithinLease(kDrainReserveBytes, 1); }

void TerminalIo::ReadWithinLease(size_t limit, size_t worth_repeating) {
  ReadUpTo(std::min(Room(), limit), worth_repeating);
  UpdateWatch();
}

void TerminalIo::UpdateWatch() {
  if (!watch_) return;
  uint32_t events = 0;
  if (Room() > 0) events |= EPOLLIN;
  if (!input_.empty()) events |= EPOLLOUT;
  watch_->SetEvents(hung_up_pause_ ? 0 : events);
}

void TerminalIo::DrainAndClose() {
  // Bounded, because a process outside the unit may hold the terminal and write for ever.
  ReadUpTo(DrainReserve(), 1);
  Announce();
  batch_timer_.reset();
  watch_.reset();
  hung_up_pause_.reset();
  input_.Close();
  pty_.reset();
}

void TerminalIo::OnReady(uint32_t events) {
  const uint64_t end_before = file_.ring().end();
  if ((events & EPOLLOUT) != 0) input_.Flush();
  if ((events & EPOLLIN) != 0) ReadWithinLease(kReadTurnBytes, kFloodReadBytes);
  const bool hung_up = (events & (EPOLLHUP | EPOLLERR)) != 0;
  if (hung_up && file_.ring().end() == end_before) PauseWhileHungUp();
}

size_t TerminalIo::Room() const {
  const Ring ring = file_.ring();
  const std::optional<uint64_t> needed = file_.FirstNeededCursor();
  if (!needed) return ring.capacity();
  // The reserve lets the session end, with every byte kept, while its holder is stalled.
  const uint64_t taken = ring.end() - *needed + DrainReserve();
  return taken < ring.capacity() ? ring.capacity() - taken : 0;
}

size_t TerminalIo::DrainReserve() const {
  return std::min(kDrainReserveBytes, file_.ring().capacity() / 2);
}

void TerminalIo::ReadUpTo(size_t limit, size_t worth_repeating) {
  if (!pty_) return;
  std::array<char, 16 * kKiB> buffer;
  size_t total = 0;
  while (total < limit) {
    file_.header().reading = 1;
    const ssize_t count =
        read(pty_->master(), buffer.data(), std::min(buffer.size(), limit - total));
    const size_t size = count > 0 ? static_cast<size_t>(count) : 0;
    if (size > 0) file_.ring().Append({buffer.data(), size});
    file_.header().reading = 0;
    total += size;
    if (size < worth_repeating) break;
  }
  unannounced_ += total;
  if (!batch_timer_ || unannounced_ >= kBatchBytes) Announce();
}

// An echo is announced at once. A flood comes a few lines at a time, and waking every reader for
// each of those would take the processor from the command.
void TerminalIo::Announce() {
  const size_t bytes = std::exchange(unannounced_, 0);
  if (bytes >= kFloodReadBytes && !batch_timer_) {
    batch_timer_ = loop_.After(kBatchDelay, [this] {
      batch_timer_.reset();
      Announce();
    });
  }
  if (bytes > 0) callbacks_.on_output();
}

// A master hangs up only if the daemon holds no slave. epoll would then report that without end.
void TerminalIo::PauseWhileHungUp() {
  hung_up_pause_ = loop_.After(kHungUpPause, [this] {
    hung_up_pause_.reset();
    UpdateWatch();
  });
  UpdateWatch();
}

}  // namespace ptyd
