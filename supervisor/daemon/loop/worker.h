#pragma once

#include <sys/types.h>

#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "base/unique_fd.h"
#include "supervisor/daemon/loop/loop.h"

namespace ptyd {

// Threads for work that can block, which the loop must never do. Post a job, and the completion
// that it returns is run on the loop.
//
// Each kind of work has a Worker of its own, so that a slow disk delays no user look-up. Whoever
// posts bounds how much it has outstanding.
class Worker {
 public:
  // Runs on the loop's thread. May be empty.
  using Completion = std::function<void()>;
  // Runs on the worker's thread.
  using Job = std::function<Completion()>;

  // With one thread, jobs are done in order. More are started only while all are busy.
  static absl::StatusOr<std::unique_ptr<Worker>> Create(Loop& loop, size_t max_threads = 1);

  // Finishes the posted jobs, and drops their completions.
  ~Worker();

  void Post(Job job) { Post(0, std::move(job)); }
  // Users take turns, so one's many jobs delay another's by a single job. Each user's own stay in
  // order.
  void Post(uid_t user, Job job);

 private:
  Worker(UniqueFd wakeup, size_t max_threads)
      : wakeup_(std::move(wakeup)), max_threads_(max_threads) {}

  void AddThread();
  Job TakeNextJob();
  void RunJobs();
  void RunCompletions();

  UniqueFd wakeup_;
  std::unique_ptr<FdWatch> watch_;
  std::mutex mutex_;
  std::condition_variable posted_;
  std::map<uid_t, std::deque<Job>> jobs_;
  // The users who have jobs, next first.
  std::deque<uid_t> turns_;
  std::deque<Completion> completions_;
  bool closing_ = false;
  size_t unfinished_jobs_ = 0;
  const size_t max_threads_;
  std::vector<std::thread> threads_;
};

}  // namespace ptyd
