#include "supervisor/daemon/loop/share.h"

#include <malloc.h>

#include <algorithm>
#include <chrono>

namespace ptyd {
namespace {

constexpr TokenBucket::Rate kHelperSeconds{.per_second = 0.25, .burst = 0.5};
constexpr size_t kPipeWorkQueues = 4;

// Once a user holds this much less than before, the freed heap is returned to the kernel.
constexpr size_t kWorthTrimmingBytes = 1 * kMiB;
constexpr std::chrono::seconds kTrimDelay{1};

}  // namespace

Share::Share(Timekeeper& timekeeper, const OffLoopQueue::PostJob& post_job)
    : UserLoop(timekeeper),
      long_work(*this, post_job, LongWorkPayment()),
      blocking_work(*this, post_job, {.spend = [this](Duration time) { Spend(time); }}) {
  for (size_t i = 0; i < kPipeWorkQueues; ++i) {
    pipe_work_.emplace_back(*this, post_job,
                            OffLoopQueue::Payment{.spend = [this](Duration time) { Spend(time); }});
  }
}

void Share::RunPipeWork(Worker::Job job) {
  waiting_pipe_jobs_.push_back(std::move(job));
  StartPipeJob();
}

void Share::StartPipeJob() {
  const auto idle = std::ranges::find_if(pipe_work_, &OffLoopQueue::idle);
  if (idle == pipe_work_.end() || waiting_pipe_jobs_.empty()) return;
  idle->Run(
      [this, job = std::exchange(waiting_pipe_jobs_.front(), nullptr)]() -> Worker::Completion {
        return [this, then = job()] {
          StartPipeJob();
          if (then) then();
        };
      });
  waiting_pipe_jobs_.pop_front();
}

OffLoopQueue::Payment Share::LongWorkPayment() {
  return {.spend = [this](Duration time) { SpendLongWorkTime(time); },
          .pause = [this] { return long_work_seconds_.TimeInDebt(Now(), kHelperSeconds); }};
}

void Share::RunInTurn(std::function<void()> work) {
  if (is_running() && work_.empty() && !TurnIsOver()) return work();
  work_.push_back(std::move(work));
  if (work_.size() == 1) work_timer_ = After(Duration::zero(), [this] { RunNextWork(); });
}

void Share::RunNextWork() {
  const std::function<void()> work = std::move(work_.front());
  work_.pop_front();
  if (!work_.empty()) work_timer_ = After(Duration::zero(), [this] { RunNextWork(); });
  work();
}

void Share::SpendFrom(TokenBucket& seconds, Duration time) const {
  // Refills first: the bucket's cap must not swallow what is spent now.
  seconds.Level(Now(), kHelperSeconds);
  seconds.Spend(time);
}

void Share::SpendHelperTime(Duration time) { SpendFrom(helper_seconds_, time); }

Duration Share::HelperPause() { return helper_seconds_.TimeInDebt(Now(), kHelperSeconds); }

// malloc keeps freed memory that lies between live blocks, until it is told to let go.
void Share::OnTurnEnd() {
  const size_t used = memory.used();
  peak_memory_ = std::max(peak_memory_, used);
  if (trim_timer_ || peak_memory_ - used < kWorthTrimmingBytes) return;
  trim_timer_ = After(kTrimDelay, [this] {
    trim_timer_.reset();
    peak_memory_ = memory.used();
    long_work.Run([] {
      malloc_trim(0);
      return Worker::Completion();
    });
  });
}

}  // namespace ptyd
