#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "base/status.h"
#include "ptyd/waiting.h"

namespace ptyd::mcp {

// The requests that are under way, each on a thread of its own, so that none waits for another.
// Start and Finish are for one thread; the rest is thread-safe.
class Jobs {
 public:
  class Job {
   public:
    Job(std::string request, std::string group, Canceller canceller)
        : request_(std::move(request)),
          group_(std::move(group)),
          canceller_(std::move(canceller)) {}

    const Canceller& canceller() const { return canceller_; }

   private:
    friend class Jobs;

    const std::string request_;
    const std::string group_;
    const Canceller canceller_;
    bool interrupted_ = false;
    bool withdrawn_ = false;
    bool done_ = false;
    // The id of its open question to the host, and the answer once it has come.
    uint64_t question_ = 0;
    std::optional<absl::Status> answer_;
    std::thread thread_;
  };

  ~Jobs() { Finish(kNoWait); }

  // `request` is the request's id, as JSON text. The jobs of one `group` can be ended together.
  absl::Status Start(std::string request, std::string group, std::function<void(Job&)> work);

  // The host no longer wants an answer. A request that is unknown has been answered already.
  void Withdraw(const std::string& request);
  bool IsWithdrawn(const Job& job);

  // Ends the group's jobs, which still answer.
  void Interrupt(const std::string& group);
  // Waits until those that were interrupted have ended.
  void Await(const std::string& group);

  // Has `send` put a question with a new id to the host, and waits for the answer or an interrupt.
  absl::Status Ask(Job& job, const std::function<void(uint64_t question)>& send);
  void Answer(uint64_t question, absl::Status answer);

  size_t running();

  // Lets jobs run until the deadline, interrupts the rest, and waits for them.
  void Finish(Deadline deadline);

 private:
  void InterruptLocked(Job& job);
  void Reap();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Job> jobs_;
  uint64_t last_question_ = 0;
};

}  // namespace ptyd::mcp
