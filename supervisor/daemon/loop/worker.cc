#include "supervisor/daemon/loop/worker.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <cerrno>
#include <string>
#include <system_error>

#include "base/log.h"

namespace ptyd {

absl::StatusOr<std::unique_ptr<Worker>> Worker::Create(Loop& loop, size_t max_threads) {
  UniqueFd wakeup(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  if (!wakeup) return ErrnoError(errno, "eventfd");
  std::unique_ptr<Worker> worker(new Worker(std::move(wakeup), max_threads));
  Worker* self = worker.get();
  PTYD_ASSIGN_OR_RETURN(worker->watch_, loop.Watch(worker->wakeup_.get(), EPOLLIN,
                                                   [self](uint32_t) { self->RunCompletions(); }));
  worker->threads_.emplace_back(&Worker::RunJobs, self);
  return worker;
}

Worker::~Worker() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  posted_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Worker::Post(uid_t user, Job job) {
  {
    const std::lock_guard lock(mutex_);
    if (!jobs_.contains(user)) turns_.push_back(user);
    jobs_[user].push_back(std::move(job));
    if (++unfinished_jobs_ > threads_.size() && threads_.size() < max_threads_) AddThread();
  }
  posted_.notify_one();
}

void Worker::AddThread() {
  try {
    threads_.emplace_back(&Worker::RunJobs, this);
  } catch (const std::system_error& error) {
    LogWarning(std::string("a job has to wait, as no thread can be started: ") + error.what());
  }
}

Worker::Job Worker::TakeNextJob() {
  const uid_t user = turns_.front();
  turns_.pop_front();
  std::deque<Job>& waiting = jobs_.at(user);
  Job job = std::move(waiting.front());
  waiting.pop_front();
  if (waiting.empty()) {
    jobs_.erase(user);
  } else {
    turns_.push_back(user);
  }
  return job;
}

void Worker::RunJobs() {
  std::unique_lock lock(mutex_);
  while (true) {
    posted_.wait(lock, [this] { return closing_ || !jobs_.empty(); });
    if (jobs_.empty()) return;
    Job job = TakeNextJob();
    lock.unlock();
    Completion completion = job();
    job = nullptr;
    lock.lock();
    --unfinished_jobs_;
    if (!completion) continue;
    completions_.push_back(std::move(completion));
    eventfd_write(wakeup_.get(), 1);
  }
}

void Worker::RunCompletions() {
  eventfd_t ignored = 0;
  eventfd_read(wakeup_.get(), &ignored);
  std::deque<Completion> ready;
  {
    const std::lock_guard lock(mutex_);
    ready.swap(completions_);
  }
  for (const Completion& completion : ready) completion();
}

}  // namespace ptyd
