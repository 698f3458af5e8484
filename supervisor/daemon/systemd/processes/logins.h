#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "supervisor/daemon/session/marks.h"
#include "supervisor/daemon/systemd/units/context.h"

// `sudo -i` and `su` open a login, and pam_systemd then moves them out of the session's unit into a
// scope of logind's. The end of the unit says nothing about those processes. So when a unit has
// ended, and any login has come or gone since it started, a LoginSweep finds the logins that were
// opened from inside it, and stops their scopes.
namespace ptyd {

// Changes whenever a login does. It costs one system call.
int64_t LoginsVersion();

// A login is the session's if it is younger than the unit, and either is on the session's terminal
// or has a process with the session's audit id. Both are the session's alone until it has ended.
class LoginSweep : public std::enable_shared_from_this<LoginSweep> {
 public:
  // Told whether processes are left. A user's own daemon may not stop a login, so it only waits
  // briefly for them to end.
  using Done = std::function<void(bool escaped)>;

  // `since_us` is the unit's start, on CLOCK_MONOTONIC.
  static void Run(const ManagerContext& context, SessionMarks marks, uint64_t since_us, Done done);

  struct Login {
    std::string scope;
    std::string cgroup;
  };

 private:
  LoginSweep(const ManagerContext& context, Done done)
      : context_(context), done_(std::move(done)) {}

  void Stop(std::vector<Login> logins);
  void AwaitEmpty();

  ManagerContext context_;
  Done done_;
  // Those that still have a process.
  std::vector<Login> logins_;
  TimePoint stopped_at_;
  bool killed_ = false;
  std::unique_ptr<Subscription> next_check_;
};

}  // namespace ptyd
