#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "proto/sandbox.pb.h"
#include "supervisor/helpers/keeper/sandbox_log.h"
#include "supervisor/helpers/keeper/view/guard/hazards.h"
#include "supervisor/helpers/keeper/view/guard/patrol.h"
#include "supervisor/helpers/loop/event_loop.h"

namespace ptyd {

// Looks after a sandbox's protected paths while it lasts, and logs each file that gets flagged. A
// survey takes as long as the disk does, so a process of its own makes them: see patrol.h.
class Guard {
 public:
  // It has only the protected and flagged files.
  using Findings = std::function<void(const wire::SandboxStatus&)>;

  // `init` is a pidfd of the sandbox's init. It forks, so no other thread may be running.
  Guard(helper::EventLoop& loop, SandboxLog& log, const Baseline& baseline, int init);
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
  ~Guard();

  // Calls `done` once, after a survey that begins from now on. If none can be made in time, it gets
  // the last one's findings, marked as incomplete.
  void Look(Findings done);

 private:
  struct Waiter {
    Findings done;
    std::unique_ptr<helper::EventLoop::Timer> patience;
  };

  void OnPatrolReadable();
  void LogNews(const wire::SandboxStatus& found);
  void AnswerUpTo(uint64_t look, const char* failure);

  helper::EventLoop& loop_;
  SandboxLog& log_;
  pid_t patrol_pid_ = 0;
  std::optional<ipc::Channel<patrol::Order, patrol::Report>> patrol_;
  std::unique_ptr<helper::EventLoop::FdWatch> patrol_watch_;
  wire::SandboxStatus last_;
  uint64_t looks_ = 0;
  std::map<uint64_t, Waiter> waiters_;
};

}  // namespace ptyd
