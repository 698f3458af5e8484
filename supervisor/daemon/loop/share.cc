#include "supervisor/daemon/loop/share.h"

#include <malloc.h>

#include <algorithm>
#include <chrono>

namespace ptyd {
namespace {

constexpr TokenBucket::Rate kHelperSeconds{.per_second = 0.25, .burst = 0.5};

// Once a user holds this much less than before, the freed heap is returned to the kernel.
constexpr size_t kWorthTrimmingBytes = 1 * kMiB;
constexpr std::chrono::seconds kTrimDelay{1};

}  // namespace

// What is waiting can own requests, which add jobs when they are destroyed.
Share::~Share() {
  work_.clear();
  while (!jobs_.empty()) std::exchange(jobs_, {});
}

void Share::RunInTurn(std::function<void()> work) {
  if (is_running() && work_.empty()) return work();
  work_.push_back(std::move(work));
  if (work_.size() == 1) work_timer_ = After(Duration::zero(), [this] { RunNextWork(); });
}

void Share::RunNextWork() {
  const std::function<void()> work = std::move(work_.front());
  work_.pop_front();
  if (!work_.empty()) work_timer_ = After(Duration::zero(), [this] { RunNextWork(); });
  work();
}

void Share::RunOffLoop(Worker::Job job) {
  jobs_.push_back(std::move(job));
  StartNextJob();
}

void Share::StartNextJob() {
  if (jobs_.empty() || std::exchange(job_under_way_, true)) return;
  job_timer_ = After(HelperPause(), [this] {
    Worker::Job next = std::move(jobs_.front());
    jobs_.pop_front();
    post_job_([this, job = std::move(next)]() mutable -> Worker::Completion {
      const TimePoint start = MonotonicNow();
      Worker::Completion completion = job();
      // Freeing what it holds can be most of its work.
      job = nullptr;
      return [this, taken = MonotonicNow() - start, completion = std::move(completion)]() mutable {
        SpendHelperTime(taken);
        job_under_way_ = false;
        if (completion) RunInTurn(std::move(completion));
        StartNextJob();
      };
    });
  });
}

void Share::SpendHelperTime(Duration time) {
  // Refills first: the bucket's cap must not swallow what is spent now.
  helper_seconds_.Level(Now(), kHelperSeconds);
  helper_seconds_.Spend(time);
}

Duration Share::HelperPause() { return helper_seconds_.TimeInDebt(Now(), kHelperSeconds); }

// malloc keeps freed memory that lies between live blocks, until it is told to let go.
void Share::OnTurnEnd() {
  const size_t used = memory.used();
  peak_memory_ = std::max(peak_memory_, used);
  if (trim_timer_ || peak_memory_ - used < kWorthTrimmingBytes) return;
  trim_timer_ = After(kTrimDelay, [this] {
    trim_timer_.reset();
    peak_memory_ = memory.used();
    RunOffLoop([] {
      malloc_trim(0);
      return Worker::Completion();
    });
  });
}

}  // namespace ptyd
