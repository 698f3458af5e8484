#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>

#include "base/status.h"
#include "proto/ptyd.pb.h"
#include "supervisor/daemon/loop/loop.h"
#include "supervisor/daemon/storage/session_file.h"

namespace ptyd {

// Holds a session's writes until its command has room for them, in order and within limits.
// A subclass delivers them, to a terminal or to a pipe, and never blocks.
class InputQueue {
 public:
  using Done = std::function<void(absl::StatusOr<wire::Written>)>;

  // `on_progress` is called after each attempt to write, with whether any byte was taken.
  InputQueue(Loop& loop, const SessionFile& file, std::function<void(bool)> on_progress);
  InputQueue(const InputQueue&) = delete;
  InputQueue& operator=(const InputQueue&) = delete;
  virtual ~InputQueue();

  // `done` may be called before this returns. `write` must live as long as the result does.
  // Destroying the result withdraws what is left of the write, and `done` is then not called.
  [[nodiscard]] std::unique_ptr<Subscription> Push(const wire::Write& write, Done done);

  // Writes what the command will take now.
  void Flush();
  // The session has ended: all that is queued fails, and so will later writes.
  void Close();

  bool empty() const { return queue_.empty(); }
  // As `inputs` in wire::Activity.
  uint64_t count() const { return count_; }

 protected:
  struct Input {
    bool complete() const { return delivered == write.data().size(); }
    std::string Progress() const;

    const wire::Write& write;
    size_t delivered = 0;
    std::optional<uint64_t> start_cursor;
    // For another thread, which can outlast `write`.
    std::shared_ptr<const wire::Write> copy;
  };

  // Goes on with the oldest write. Unset if it has to wait, and then Flush must be called again.
  virtual std::optional<absl::StatusOr<wire::Written>> Advance(Input& input) = 0;

  bool closed() const { return closed_; }
  // Null if the queue is empty.
  Input* oldest() const;
  void NoteDelivered(Input& input, size_t bytes);
  wire::Written Receipt(const Input& input) const;
  static absl::Status EndedDuring(const Input& input);

 private:
  class Entry;

  void RestartStallTimer(Entry& entry);
  void Complete(Entry& entry, absl::StatusOr<wire::Written> result);
  void Unlink(Entry& entry);

  Loop& loop_;
  const SessionFile& file_;
  std::function<void(bool)> on_progress_;
  uint64_t count_;
  std::list<Entry*> queue_;
  size_t queued_bytes_ = 0;
  TimePoint last_progress_;
  std::unique_ptr<Subscription> next_flush_;
  bool flushing_ = false;
  bool closed_ = false;
};

}  // namespace ptyd
