#include "supervisor/daemon/session/terminal/input_queue.h"

#include <cerrno>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "proto/errors.h"
#include "proto/limits.h"

namespace ptyd {
namespace {

// A step of the loop may have to fail them all.
constexpr size_t kMaxQueuedWrites = 2048;
// The rest follow when the terminal is next reported writable.
constexpr int kWritesPerFlush = 64;

// The count is not stored. After a restart it goes on from the clock, which has run faster.
uint64_t FirstInputCount(const Loop& loop, const SessionFile& file) {
  return file.status().pid() == 0 ? 0 : loop.Now().time_since_epoch().count();
}

}  // namespace

class InputQueue::Entry : public Subscription {
 public:
  Entry(const wire::Write& request, Done callback) : write(request), done(std::move(callback)) {}
  ~Entry() override {
    if (queue != nullptr) queue->Unlink(*this);
  }

  std::string Progress() const {
    return absl::StrCat(delivered, " of ", write.data().size(), " bytes were delivered");
  }

  const wire::Write& write;
  Done done;
  // Set while queued.
  InputQueue* queue = nullptr;
  std::list<Entry*>::iterator position;
  size_t delivered = 0;
  std::optional<uint64_t> start_cursor;
  std::unique_ptr<Subscription> stall_timer;
};

InputQueue::InputQueue(Loop& loop, SessionFile& file, const Pty* pty,
                       std::function<void(bool)> on_progress)
    : loop_(loop),
      file_(file),
      pty_(pty),
      on_progress_(std::move(on_progress)),
      count_(FirstInputCount(loop, file)) {}

InputQueue::~InputQueue() {
  for (Entry* entry : queue_) {
    entry->queue = nullptr;
    entry->stall_timer.reset();
  }
}

std::unique_ptr<Subscription> InputQueue::Push(const wire::Write& write, Done done) {
  if (queued_bytes_ + write.data().size() > kMaxQueuedInputBytes) {
    done(MakeError(
        wire::Error::LIMIT_REACHED,
        absl::StrCat("the command is not reading, and its input queue is at the limit of ",
                     kMaxQueuedInputBytes, " bytes")));
    return nullptr;
  }
  if (queue_.size() == kMaxQueuedWrites) {
    done(MakeError(
        wire::Error::LIMIT_REACHED,
        absl::StrCat("the command is not reading, and its input queue is at the limit of ",
                     kMaxQueuedWrites, " writes")));
    return nullptr;
  }
  auto entry = std::make_unique<Entry>(write, std::move(done));
  entry->queue = this;
  entry->position = queue_.insert(queue_.end(), entry.get());
  queued_bytes_ += write.data().size();
  Flush();
  if (entry->queue != nullptr) RestartStallTimer(*entry);
  return entry;
}

void InputQueue::Flush() {
  // A completion may push more.
  if (std::exchange(flushing_, true)) return;
  const TimePoint progress_before = last_progress_;
  for (int done = 0; !queue_.empty() && (done < kWritesPerFlush || pty_ == nullptr); ++done) {
    Entry& head = *queue_.front();
    std::optional<absl::StatusOr<wire::Written>> result = Advance(head);
    if (!result) break;
    Complete(head, *std::move(result));
  }
  flushing_ = false;
  on_progress_(last_progress_ != progress_before);
}

void InputQueue::Close() {
  pty_ = nullptr;
  Flush();
}

std::optional<absl::StatusOr<wire::Written>> InputQueue::Advance(Entry& entry) {
  const size_t size = entry.write.data().size();
  if (entry.delivered == 0) {
    const absl::StatusOr<size_t> before = file_.header().writers.AlreadyDelivered(entry.write);
    if (!before.ok()) return before.status();
    entry.delivered = *before;
  }
  if (entry.delivered < size) {
    if (absl::Status status = WriteSome(entry); !status.ok()) return status;
    if (entry.delivered < size) return std::nullopt;
  }
  wire::Written written;
  written.set_cursor(file_.ring().end());
  written.set_inputs(count_);
  written.set_start_cursor(entry.start_cursor.value_or(written.cursor()));
  written.set_canonical(pty_ != nullptr && pty_->HasMode(ICANON));
  return written;
}

absl::Status InputQueue::WriteSome(Entry& entry) {
  if (pty_ == nullptr) {
    return MakeError(wire::Error::SESSION_ENDED,
                     entry.delivered == 0 ? "the session has ended"
                                          : "the session has ended; " + entry.Progress());
  }
  if (entry.write.secret() && pty_->HasMode(ECHO)) {
    return MakeError(wire::Error::DENIED,
                     "the terminal's echo is on, so the secret would appear in the output");
  }
  const std::string_view rest = std::string_view(entry.write.data()).substr(entry.delivered);
  WriterTable& writers = file_.header().writers;
  writers.Begin(entry.write, loop_.Now());
  const ssize_t count = write(pty_->master(), rest.data(), rest.size());
  const int error = errno;
  if (count > 0) entry.delivered += static_cast<size_t>(count);
  writers.Finish(entry.write, entry.delivered);

  if (count < 0 && error != EAGAIN)
    return ErrnoError(error, "cannot write to the terminal; " + entry.Progress());
  if (count > 0) {
    last_progress_ = loop_.Now();
    ++count_;
    if (!entry.start_cursor) entry.start_cursor = file_.ring().end();
  }
  return absl::OkStatus();
}

void InputQueue::RestartStallTimer(Entry& entry) {
  const std::chrono::milliseconds timeout(entry.write.stall_timeout_ms());
  if (timeout.count() == 0) return;
  entry.stall_timer = loop_.After(timeout, [this, &entry, timeout, progress = last_progress_] {
    if (last_progress_ != progress) return RestartStallTimer(entry);
    Complete(entry, MakeError(wire::Error::TIMED_OUT,
                              absl::StrCat("the command read no input within the limit of ",
                                           timeout.count(), " ms; ", entry.Progress())));
  });
}

void InputQueue::Complete(Entry& entry, absl::StatusOr<wire::Written> result) {
  Unlink(entry);
  // It may destroy the entry.
  std::exchange(entry.done, nullptr)(std::move(result));
}

void InputQueue::Unlink(Entry& entry) {
  queue_.erase(entry.position);
  queued_bytes_ -= entry.write.data().size();
  entry.queue = nullptr;
  entry.stall_timer.reset();
}

}  // namespace ptyd
