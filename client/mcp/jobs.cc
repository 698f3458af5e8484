#include "client/mcp/jobs.h"

#include <algorithm>
#include <system_error>
#include <utility>

#include "client/tools/errors.h"

namespace ptyd::mcp {

absl::Status Jobs::Start(std::string request, std::string group, std::function<void(Job&)> work) {
  PTYD_ASSIGN_OR_RETURN(Canceller canceller, Canceller::Create());
  const std::scoped_lock lock(mutex_);
  Reap();
  Job& job = jobs_.emplace_back(std::move(request), std::move(group), std::move(canceller));
  try {
    job.thread_ = std::thread([this, &job, work = std::move(work)] {
      work(job);
      const std::scoped_lock done_lock(mutex_);
      job.done_ = true;
      changed_.notify_all();
    });
  } catch (const std::system_error& error) {
    jobs_.pop_back();
    return ErrnoError(error.code().value(), "starting a thread");
  }
  return absl::OkStatus();
}

void Jobs::Withdraw(const std::string& request) {
  const std::scoped_lock lock(mutex_);
  for (Job& job : jobs_) {
    if (job.request_ != request) continue;
    job.withdrawn_ = true;
    InterruptLocked(job);
  }
}

bool Jobs::IsWithdrawn(const Job& job) {
  const std::scoped_lock lock(mutex_);
  return job.withdrawn_;
}

void Jobs::Interrupt(const std::string& group) {
  const std::scoped_lock lock(mutex_);
  for (Job& job : jobs_) {
    if (job.group_ == group) InterruptLocked(job);
  }
}

void Jobs::Await(const std::string& group) {
  const auto ending = [&](const Job& job) {
    return job.group_ == group && job.interrupted_ && !job.done_;
  };
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return std::ranges::none_of(jobs_, ending); });
}

absl::Status Jobs::Ask(Job& job, const std::function<void(uint64_t question)>& send) {
  std::unique_lock lock(mutex_);
  if (!job.interrupted_) {
    const uint64_t question = job.question_ = ++last_question_;
    job.answer_.reset();
    lock.unlock();
    send(question);
    lock.lock();
  }
  changed_.wait(lock, [&] { return job.answer_ || job.interrupted_; });
  if (job.answer_ && !job.interrupted_) return *job.answer_;
  return tools::Refusal("The call was cancelled, and nothing was done.");
}

void Jobs::Answer(uint64_t question, absl::Status answer) {
  const std::scoped_lock lock(mutex_);
  const auto job = std::ranges::find(jobs_, question, &Job::question_);
  if (job == jobs_.end() || job->answer_) return;
  job->answer_ = std::move(answer);
  changed_.notify_all();
}

size_t Jobs::running() {
  const std::scoped_lock lock(mutex_);
  return static_cast<size_t>(std::ranges::count(jobs_, false, &Job::done_));
}

void Jobs::Finish(Deadline deadline) {
  std::unique_lock lock(mutex_);
  const auto all_done = [&] { return std::ranges::all_of(jobs_, &Job::done_); };
  changed_.wait_until(lock, deadline, all_done);
  for (Job& job : jobs_) InterruptLocked(job);
  changed_.wait(lock, all_done);
  Reap();
}

void Jobs::InterruptLocked(Job& job) {
  job.interrupted_ = true;
  job.canceller_.Cancel();
  changed_.notify_all();
}

// A job that is done has let go of the lock for good, so it can be joined under it.
void Jobs::Reap() {
  for (Job& job : jobs_) {
    if (job.done_) job.thread_.join();
  }
  jobs_.remove_if([](const Job& job) { return job.done_; });
}

}  // namespace ptyd::mcp
