#include "supervisor/daemon/session/outcome.h"

#include <algorithm>
#include <csignal>

namespace ptyd {
namespace {

wire::Outcome::Result DecideResult(const ServiceEnd& end, Duration deadline) {
  if (end.exec_main_code == 0) return wire::Outcome::LOST;
  if (end.result == "oom-kill") return wire::Outcome::OOM_KILL;

  const bool ended_by_itself =
      end.exec_main_exit_us <= std::min(end.active_exit_us, end.failed_stop_us);
  if (ended_by_itself && end.exec_main_code != CLD_EXITED) return wire::Outcome::SIGNAL;
  if (ended_by_itself) {
    return end.exec_main_status == 0 ? wire::Outcome::SUCCESS : wire::Outcome::EXIT_CODE;
  }

  const Duration ran_for(end.active_exit_us - end.active_enter_us);
  const bool past_deadline = deadline != Duration::zero() && ran_for >= deadline;
  return end.result == "timeout" && past_deadline ? wire::Outcome::TIMEOUT : wire::Outcome::STOPPED;
}

}  // namespace

wire::Outcome DecideOutcome(const ServiceEnd& end, Duration deadline) {
  wire::Outcome outcome;
  outcome.set_result(DecideResult(end, deadline));
  outcome.set_exec_main_code(end.exec_main_code);
  outcome.set_exec_main_status(end.exec_main_status);
  return outcome;
}

}  // namespace ptyd
