#pragma once

#include <cstddef>
#include <functional>
#include <list>
#include <memory>
#include <optional>

#include "base/status.h"
#include "proto/ptyd.pb.h"
#include "supervisor/daemon/loop/loop.h"
#include "supervisor/daemon/session/terminal/pty.h"
#include "supervisor/daemon/storage/session_file.h"

namespace ptyd {

// Hands writes to a terminal, in order and without ever blocking.
class InputQueue {
 public:
  using Done = std::function<void(absl::StatusOr<wire::Written>)>;

  // `pty` is null for a session that has ended. `on_progress` is called after each attempt to
  // write, with whether any byte was taken.
  InputQueue(Loop& loop, SessionFile& file, const Pty* pty, std::function<void(bool)> on_progress);
  ~InputQueue();

  // `done` may be called before this returns. `write` must live as long as the result does.
  // Destroying the result withdraws what is left of the write, and `done` is then not called.
  [[nodiscard]] std::unique_ptr<Subscription> Push(const wire::Write& write, Done done);

  // Writes what the terminal will take now.
  void Flush();
  // The terminal is gone: all that is queued fails, and so will later writes.
  void Close();

  bool empty() const { return queue_.empty(); }
  // As `inputs` in wire::Activity.
  uint64_t count() const { return count_; }

 private:
  class Entry;

  // Unset if the terminal has no room for the rest.
  std::optional<absl::StatusOr<wire::Written>> Advance(Entry& entry);
  absl::Status WriteSome(Entry& entry);
  void RestartStallTimer(Entry& entry);
  void Complete(Entry& entry, absl::StatusOr<wire::Written> result);
  void Unlink(Entry& entry);

  Loop& loop_;
  SessionFile& file_;
  const Pty* pty_;
  std::function<void(bool)> on_progress_;
  uint64_t count_;
  std::list<Entry*> queue_;
  size_t queued_bytes_ = 0;
  TimePoint last_progress_;
  bool flushing_ = false;
};

}  // namespace ptyd
