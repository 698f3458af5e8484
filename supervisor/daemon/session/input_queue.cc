#include "supervisor/daemon/session/input_queue.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "proto/errors.h"
#include "proto/limits.h"

namespace ptyd {
namespace {

// A step of the loop may have to fail them all.
constexpr size_t kMaxQueuedWrites = 2048;
// The rest follow in a later step.
constexpr int kWritesPerFlush = 64;

// The count is not stored. After a restart it goes on from the clock, which has run faster.
uint64_t FirstInputCount(const Loop& loop, const SessionFile& file) {
  return file.status().pid() == 0 ? 0 : loop.Now().time_since_epoch().count();
}

}  // namespace

std::string InputQueue::Input::Progress() const {
  return absl::StrCat(delivered, " of ", write.data().size(), " bytes were delivered");
}

class InputQueue::Entry : public Subscription, public Input {
 public:
  Entry(const wire::Write& request, Done callback) : Input{request}, done(std::move(callback)) {}
  ~Entry() override {
    if (queue != nullptr) queue->Unlink(*this);
  }

  Done done;
  // Set while queued.
  InputQueue* queue = nullptr;
  std::list<Entry*>::iterator position;
  std::unique_ptr<Subscription> stall_timer;
};

InputQueue::InputQueue(Loop& loop, const SessionFile& file, std::function<void(bool)> on_progress)
    : loop_(loop),
      file_(file),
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
  for (int done = 0; !queue_.empty(); ++done) {
    if (done == kWritesPerFlush && !closed_) {
      next_flush_ = loop_.After(Duration::zero(), [this] { Flush(); });
      break;
    }
    Entry& head = *queue_.front();
    std::optional<absl::StatusOr<wire::Written>> result = Advance(head);
    if (!result) break;
    Complete(head, *std::move(result));
  }
  flushing_ = false;
  on_progress_(last_progress_ != progress_before);
}

void InputQueue::Close() {
  closed_ = true;
  Flush();
}

InputQueue::Input* InputQueue::oldest() const { return empty() ? nullptr : queue_.front(); }

void InputQueue::NoteDelivered(Input& input, size_t bytes) {
  input.delivered += bytes;
  ++count_;
  last_progress_ = loop_.Now();
  if (!input.start_cursor) input.start_cursor = file_.ring().end();
}

wire::Written InputQueue::Receipt(const Input& input) const {
  wire::Written written;
  written.set_cursor(file_.ring().end());
  written.set_inputs(count_);
  written.set_start_cursor(input.start_cursor.value_or(written.cursor()));
  return written;
}

absl::Status InputQueue::EndedDuring(const Input& input) {
  return MakeError(wire::Error::SESSION_ENDED, input.delivered == 0
                                                   ? "the session has ended"
                                                   : "the session has ended; " + input.Progress());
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
