#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <utility>

#include "supervisor/daemon/loop/loop.h"
#include "supervisor/daemon/loop/worker.h"

namespace ptyd {

// One user's jobs for another thread. They run one at a time and in order, so a user occupies one
// thread at most, and each is paid for before the next begins. A job's completion runs on the
// user's loop.
class OffLoopQueue {
 public:
  // Hands a job to a thread. Its completion comes back on the daemon's loop.
  using PostJob = std::function<void(Worker::Job)>;

  struct Payment {
    // Is told the CPU time of each job.
    std::function<void(Duration)> spend;
    // How long the next job has to wait.
    std::function<Duration()> pause = [] { return Duration::zero(); };
  };

  OffLoopQueue(Loop& users_loop, PostJob post_job, Payment payment)
      : loop_(users_loop), post_job_(std::move(post_job)), payment_(std::move(payment)) {}
  ~OffLoopQueue();

  void Run(Worker::Job job);

  // Destroying the result withdraws the job, or drops its completion if it has begun.
  [[nodiscard]] std::unique_ptr<Subscription> RunWhileWanted(Worker::Job job);

  bool idle() const { return !busy_; }

 private:
  class Ticket;

  void StartNextSoon();
  void StartNext();
  void Complete(const Worker::Completion& completion);

  Loop& loop_;
  PostJob post_job_;
  Payment payment_;
  // By serial number. The entry of the job that has begun is empty, and stays until it is over.
  std::map<uint64_t, Worker::Job> jobs_;
  uint64_t last_serial_ = 0;
  uint64_t begun_ = 0;
  bool busy_ = false;
  std::unique_ptr<Subscription> next_step_;
};

}  // namespace ptyd
