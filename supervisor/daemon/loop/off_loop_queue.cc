#include "supervisor/daemon/loop/off_loop_queue.h"

#include <chrono>
#include <ctime>

namespace ptyd {
namespace {

Duration ThreadCpuTime() {
  timespec used{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return std::chrono::seconds(used.tv_sec) + Duration(used.tv_nsec / 1000);
}

}  // namespace

class OffLoopQueue::Ticket : public Subscription {
 public:
  Ticket(OffLoopQueue& queue, uint64_t serial) : queue_(queue), serial_(serial) {}
  ~Ticket() override { const auto withdrawn = queue_.jobs_.extract(serial_); }

 private:
  OffLoopQueue& queue_;
  uint64_t serial_;
};

// A job or completion can own a request, which adds a job when it is destroyed.
OffLoopQueue::~OffLoopQueue() {
  busy_ = true;
  next_step_.reset();
  while (!jobs_.empty()) const auto dropped = jobs_.extract(jobs_.begin());
}

void OffLoopQueue::Run(Worker::Job job) {
  jobs_[++last_serial_] = std::move(job);
  StartNextSoon();
}

std::unique_ptr<Subscription> OffLoopQueue::RunWhileWanted(Worker::Job job) {
  Run(std::move(job));
  return std::make_unique<Ticket>(*this, last_serial_);
}

void OffLoopQueue::StartNextSoon() {
  if (jobs_.empty() || std::exchange(busy_, true)) return;
  next_step_ = loop_.After(payment_.pause(), [this] { StartNext(); });
}

void OffLoopQueue::StartNext() {
  busy_ = !jobs_.empty();
  if (!busy_) return;
  auto& [serial, next] = *jobs_.begin();
  begun_ = serial;
  post_job_([this, job = std::exchange(next, nullptr)]() mutable -> Worker::Completion {
    const Duration start = ThreadCpuTime();
    Worker::Completion completion = job();
    // Freeing what it holds can be most of its work.
    job = nullptr;
    return [this, taken = ThreadCpuTime() - start, completion = std::move(completion)]() mutable {
      payment_.spend(taken);
      next_step_ = loop_.After({}, [this, done = std::move(completion)] { Complete(done); });
    };
  });
}

void OffLoopQueue::Complete(const Worker::Completion& completion) {
  const bool wanted = jobs_.erase(begun_) != 0;
  busy_ = false;
  StartNextSoon();
  if (wanted && completion) completion();
}

}  // namespace ptyd
