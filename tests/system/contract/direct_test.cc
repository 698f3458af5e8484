// What direct mode does without systemd's help.

#include <sys/resource.h>

#include <csignal>

#include "tests/support/driver.h"
#include "tests/support/system_test.h"

namespace ptyd::test {
namespace {

class DirectMode : public SystemTest {
 protected:
  Mode mode() const override { return Mode::kDirect; }

  // Starts a session whose grandchild leaves the terminal's session and ignores HUP and TERM.
  pid_t StartEscapee(const std::string& then = "exec sleep 300") {
    Driver client(daemon(), "alice");
    id_ = client.Spawn("(setsid sh -c 'trap \"\" HUP TERM; echo $$; exec sleep 300' &); " + then);
    PtyctlOk({"screen", id_});
    return std::stoi(client.AwaitOutput(id_, "\r\n"));
  }

  static bool NoHelperIsLeft() {
    return Eventually([] { return Shell("pgrep -u alice -x 'ptyd-(reaper|screen)'").status == 1; });
  }

  std::string id_;
};

TEST_F(DirectMode, CheckNamesThePromisesThatAreMissing) {
  const std::string report = PtyctlOk({"check"});
  EXPECT_CONTAINS(report, "direct");
  EXPECT_CONTAINS(report, "surviv");
  EXPECT_CONTAINS(report, "memory");
}

TEST_F(DirectMode, HistoryIsRefused) {
  const Finished history = Ptyctl({"history"});
  EXPECT_EQ(history.status, 125);
  EXPECT_CONTAINS(history.err, "history");
}

TEST_F(DirectMode, TheDaemonExitsOnlyWhenNoProcessIsLeft) {
  const pid_t escapee = StartEscapee();
  daemon().Stop();
  EXPECT_FALSE(IsAlive(escapee));
  EXPECT_FALSE(Exists(daemon().socket_path()));
  EXPECT_TRUE(NoHelperIsLeft());
}

TEST_F(DirectMode, NothingOutlivesAKilledDaemon) {
  const pid_t escapee = StartEscapee();
  daemon().Crash();
  EXPECT_TRUE(Eventually([&] { return !IsAlive(escapee); }));
  EXPECT_TRUE(NoHelperIsLeft());
  EXPECT_EQ(PtyctlJson({"list"}).size(), 0);
}

TEST_F(DirectMode, ACommandThatKillsItsParentIsLostButLeavesNothing) {
  const pid_t escapee = StartEscapee("read line; kill -KILL $PPID; exec sleep 300");
  Driver client(daemon(), "alice");
  client.Write(id_, "\n");
  const wire::Session session = client.AwaitEnd(id_);
  EXPECT_EQ(Ending(session), "LOST 0 0");
  EXPECT_FALSE(IsAlive(escapee) || IsAlive(session.pid()));
}

TEST_F(DirectMode, ADeadlineFiresWhileTheDaemonIsSuspended) {
  Driver client(daemon(), "alice");
  wire::Request request = SpawnRequest({"sleep", "300"});
  request.mutable_spawn()->mutable_limits()->set_timeout_ms(1500);
  const wire::Session session = client.Spawn(request);
  kill(daemon().pid(), SIGSTOP);
  EXPECT_TRUE(Eventually([&] { return !IsAlive(session.pid()); }));
  kill(daemon().pid(), SIGCONT);
  EXPECT_EQ(Ending(client.AwaitEnd(session.id())), "TIMEOUT 2 15");
}

TEST_F(DirectMode, TheSoftLimitOnDescriptorsBindsCommandsAndNotTheDaemon) {
  rlimit before{};
  ASSERT_EQ(getrlimit(RLIMIT_NOFILE, &before), 0);
  const rlimit low{.rlim_cur = 48, .rlim_max = before.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &low), 0);
  Driver client(daemon(), "alice");
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &before), 0);
  for (int i = 0; i < 20; ++i) {
    EXPECT_EQ(client.AwaitOutput(client.Spawn("ulimit -Sn; exec cat"), "\r\n"), "48");
  }
  EXPECT_GT(daemon().CountFds(), low.rlim_cur);
}

TEST_F(DirectMode, AProfileThatCannotBeEnforcedRunsNothing) {
  const TempDir dir;
  UsePolicy(R"(version = 1
[profiles.bounded]
allow = ['*']
limits = { memory = '1G' }
[profiles.lent]
allow = ['alice']
run_as = 'bob'
)");
  for (const char* profile : {"bounded", "lent"}) {
    const Finished run = Ptyctl({"run", "--profile", profile, "--", "touch", dir / "ran"});
    EXPECT_EQ(run.status, 125);
    EXPECT_CONTAINS(run.err, std::string("profiles.") + profile);
  }
  EXPECT_FALSE(Exists(dir / "ran"));
}

TEST_F(DirectMode, ASecondDaemonDoesNotTakeTheSocket) {
  const std::string id = Spawn("exec cat");
  const Finished second =
      Execute({.argv = {"ptyd", "--direct", "--socket", daemon().socket_path()}, .user = "alice"});
  EXPECT_NE(second.status, 0);
  EXPECT_CONTAINS(second.err, daemon().socket_path());
  EXPECT_EQ(StatusOf(id)["state"], "running");
}

}  // namespace
}  // namespace ptyd::test
