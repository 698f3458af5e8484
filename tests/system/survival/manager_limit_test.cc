// Sessions leave systemd the descriptors that it needs to reload.

#include <cmath>

#include "tests/support/descriptors.h"
#include "tests/system/survival/managed.h"

namespace ptyd::test {
namespace {

// The systemd that runs `daemon`.
pid_t ManagerOf(const Daemon& daemon) {
  return std::stoi(OutputOf({.argv = {"ps", "-o", "ppid=", std::to_string(daemon.pid())}}));
}

TEST_P(Managed, ASessionThatWouldKeepSystemdFromReloadingIsRefused) {
  const pid_t manager = ManagerOf(daemon());
  const FdLimit limit(manager);
  limit.Set(1200);
  const size_t fds_before = CountFds(manager);
  const std::string first = Spawn("exec cat");
  // The next daemon must count what it finds.
  daemon().Crash();
  const Args spawn = {"spawn", "--", "cat"};
  size_t sessions = 1;
  Finished last = Ptyctl(spawn);
  for (; last.status == 0; last = Ptyctl(spawn)) ++sessions;
  EXPECT_EQ(last.status, 125);
  EXPECT_CONTAINS(last.err, "systemd could not reload, since its RLIMIT_NOFILE is only 1200");
  EXPECT_TRUE(Eventually([&] { return StoredFds() == 2 * sessions; })) << StoredFds();

  // For each session the daemon assumes what this systemd really holds, or one more.
  const double each =
      static_cast<double>(CountFds(manager) - fds_before) / static_cast<double>(sessions);
  EXPECT_LE(sessions, (1200 - 512) / (2 * std::lround(each))) << each;
  EXPECT_GE(sessions, (1200 - 512) / (2 * std::lround(each + 1))) << each;

  PtyctlOk({"rm", first});
  ASSERT_TRUE(Eventually([&] {
    return (last = Ptyctl({"spawn", "--name", "late", "cat"})).status == 0;
  })) << last;
  daemon().Systemctl({"daemon-reexec"});
  AwaitHealth();
  daemon().Crash();
  PtyctlOk({"write", "late", "still here\n"});
  AwaitOutput("late", "still here");
}

TEST_P(Managed, FinishedSessionsMakeWayWithinSystemdsLimit) {
  const FdLimit limit(ManagerOf(daemon()));
  limit.Set(640);
  Driver client = Connect();
  // Their files alone would fill the room twice over.
  for (int i = 0; i < 64; ++i)
    ASSERT_EQ(Ending(client.AwaitEnd(client.Spawn("true"))), "SUCCESS 1 0");
}

}  // namespace
}  // namespace ptyd::test
