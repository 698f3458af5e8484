#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "base/unique_fd.h"
#include "supervisor/daemon/loop/loop.h"

namespace ptyd {

// One thread for work that can block, done in order. Each kind of work has a Worker of its own, so
// that a slow disk delays no user look-up. Whoever posts bounds how much it has outstanding.
class Worker {
 public:
  // Runs on the loop's thread. May be empty.
  using Completion = std::function<void()>;
  // Runs on the worker's thread.
  using Job = std::function<Completion()>;

  static absl::StatusOr<std::unique_ptr<Worker>> Create(Loop& loop);

  // Finishes the posted jobs, and drops their completions.
  ~Worker();

  void Post(Job job);

 private:
  explicit Worker(UniqueFd wakeup) : wakeup_(std::move(wakeup)) {}

  void RunJobs();
  void RunCompletions();

  UniqueFd wakeup_;
  std::unique_ptr<FdWatch> watch_;
  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<Job> jobs_;
  std::deque<Completion> completions_;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace ptyd
