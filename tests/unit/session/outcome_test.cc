#include "supervisor/daemon/session/outcome.h"

#include <gtest/gtest.h>

#include <chrono>

namespace ptyd::test {
namespace {

TEST(Outcome, IsWhatHappenedToTheCommandAndNotWhatSystemdCallsIt) {
  using O = wire::Outcome;
  // Times are seconds after the start; the deadline is 10.
  const struct {
    const char* what;
    const char* result;
    int code, status;
    uint64_t stop_began, main_exited;
    O::Result expected;
  } cases[] = {
      {"exit 0", "success", 1, 0, 1, 1, O::SUCCESS},
      {"exit 3", "exit-code", 1, 3, 1, 1, O::EXIT_CODE},
      {"died of HUP unasked", "success", 2, 1, 1, 1, O::SIGNAL},
      {"died of INT unasked", "success", 2, 2, 1, 1, O::SIGNAL},
      {"died of PIPE unasked", "success", 2, 13, 1, 1, O::SIGNAL},
      {"died of TERM unasked", "success", 2, 15, 1, 1, O::SIGNAL},
      {"dumped core", "core-dump", 3, 11, 1, 1, O::SIGNAL},
      {"exit 0, but a child had to be killed", "timeout", 1, 0, 2, 1, O::SUCCESS},
      {"the same, reaped after the deadline", "timeout", 1, 0, 10, 9, O::SUCCESS},
      {"deadline", "timeout", 2, 15, 10, 11, O::TIMEOUT},
      {"deadline, trapped, exit 0", "timeout", 1, 0, 10, 11, O::TIMEOUT},
      {"stopped", "success", 2, 15, 1, 2, O::STOPPED},
      {"stopped, trapped, exit 0", "success", 1, 0, 1, 2, O::STOPPED},
      {"stopped, escalated to KILL", "timeout", 2, 9, 1, 3, O::STOPPED},
      {"stopped, and killed after the deadline", "timeout", 2, 9, 9, 11, O::STOPPED},
      {"stopped just before a late deadline fired", "success", 2, 15, 10, 11, O::STOPPED},
      {"memory limit, killed", "oom-kill", 2, 9, 1, 1, O::OOM_KILL},
      {"memory limit, a child killed", "oom-kill", 2, 15, 1, 2, O::OOM_KILL},
      {"collected", "success", 0, 0, 0, 0, O::LOST},
  };
  const auto at = [](uint64_t seconds) { return (500 + seconds) * 1'000'000; };
  for (const auto& row : cases) {
    const ServiceEnd end{row.result,          row.code, row.status,
                         at(row.main_exited), at(0),    at(row.stop_began)};
    const O outcome = DecideOutcome(end, std::chrono::seconds(10));
    EXPECT_EQ(O::Result_Name(outcome.result()), O::Result_Name(row.expected)) << row.what;
    EXPECT_EQ(outcome.exec_main_code(), row.code) << row.what;
    EXPECT_EQ(outcome.exec_main_status(), row.status) << row.what;
  }
}

TEST(Outcome, IsNoTimeoutWithoutADeadline) {
  EXPECT_EQ(DecideOutcome({"timeout", 2, 9, 30, 10, 20}, {}).result(), wire::Outcome::STOPPED);
}

}  // namespace
}  // namespace ptyd::test
