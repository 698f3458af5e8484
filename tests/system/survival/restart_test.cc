// Sessions outlive the daemon, and whatever happens to systemd and the bus.

#include <filesystem>
#include <set>

#include "tests/system/survival/managed.h"

namespace ptyd::test {
namespace {

void ExpectSessionsSurvive(Daemon& daemon, void (Daemon::*interrupt)()) {
  Driver before(daemon, "alice");
  wire::Request request = ScriptRequest(kCat);
  request.set_owner("agent");
  request.mutable_spawn()->set_name("cat");
  request.mutable_spawn()->set_token("token");
  const std::string id = before.Spawn(request).id();
  before.AwaitOutput(id, "READY");
  before.Call(ResizeRequest(id, 99, 33));
  const wire::Session live = before.Status(id);
  const wire::Session ended = before.AwaitEnd(before.Spawn("printf over; exit 5"));
  const pid_t old_daemon = daemon.pid();

  (daemon.*interrupt)();
  ASSERT_NE(daemon.pid(), old_daemon);
  Driver after(daemon, "alice");
  const wire::Session found = after.Status("cat");
  EXPECT_EQ(found.id(), id);
  EXPECT_EQ(found.pid(), live.pid());
  EXPECT_EQ(found.cursor(), live.cursor());
  EXPECT_EQ(found.owner(), "agent");
  EXPECT_EQ(found.size().cols(), 99);
  EXPECT_EQ(after.Spawn(request).id(), id);
  EXPECT_EQ(after.Status(ended.id()).SerializeAsString(), ended.SerializeAsString());
  EXPECT_EQ(after.Output(ended.id()), "over");
  after.Write(id, "more\n\x04");
  EXPECT_EQ(Ending(after.AwaitEnd(id)), "SUCCESS 1 0");
  EXPECT_EQ(after.Output(id), "READYmore\r\n");
}

// Runs `script` once the file `dir`/go exists.
std::string Gated(const TempDir& dir, const std::string& script) {
  return "until test -e " + dir / "go" + "; do sleep 0.02; done; " + script;
}

wire::Request WithDeadline(const std::string& script, uint64_t timeout_ms) {
  wire::Request request = ScriptRequest(script);
  request.mutable_spawn()->mutable_limits()->set_timeout_ms(timeout_ms);
  return request;
}

TEST_P(Managed, SessionsSurviveARestart) { ExpectSessionsSurvive(daemon(), &Daemon::Restart); }

TEST_P(Managed, SessionsSurviveSigkill) { ExpectSessionsSurvive(daemon(), &Daemon::Crash); }

TEST_P(Managed, SessionsSurviveARestartOfTheSocket) {
  const std::string id = Connect().SpawnReady(kCat);
  daemon().Systemctl({"restart", "ptyd.socket"});
  Connect().Write(id, "still\n");
  EXPECT_EQ(Connect().AwaitOutput(id, "still"), "READY");
}

TEST_P(Managed, SessionsSurviveADaemonThatFailsToStart) {
  const TempDir dir("root", "/run");
  OverrideService("ExecStartPre=test ! -e " + dir / "broken");
  Process run(PtyctlCommand({"run", "--", "sh", "-c", "cat; exit 4"}));
  run.Write("before\n");
  run.Expect("before\n");
  PutFile(dir / "broken", "");
  daemon().Systemctl({"restart", "--no-block", "ptyd.service"});
  run.Write("during\n");
  // More failures than systemd puts up with by default.
  std::set<std::string> attempts;
  ASSERT_TRUE(Eventually([&] {
    attempts.insert(daemon().Property("ptyd.service", "InvocationID"));
    return attempts.size() > 8;
  }));
  std::filesystem::remove(dir / "broken");
  run.CloseInput();
  EXPECT_EQ(run.Wait().status, 4);
  EXPECT_EQ(run.out(), "before\nduring\n");
}

TEST_P(Managed, SessionsSurviveASigtermThatIsNoStop) {
  const std::string id = Connect().SpawnReady(kCat);
  const pid_t old_daemon = daemon().pid();
  daemon().Systemctl({"kill", "--kill-who=main", "ptyd.service"});
  ASSERT_TRUE(Eventually([&] { return !IsAlive(old_daemon); }));
  EXPECT_EQ(Ending(Connect().Status(id)), "STATE_RUNNING");
}

TEST_P(Managed, WhatEndsWhileTheDaemonIsDownGetsItsTrueResult) {
  const TempDir dir;
  Driver before = Connect();
  const std::vector<std::pair<wire::Session, std::string>> rows = {
      {before.Spawn(ScriptRequest(Gated(dir, "printf last; exit 0"))), "SUCCESS 1 0"},
      {before.Spawn(ScriptRequest(Gated(dir, "exit 9"))), "EXIT_CODE 1 9"},
      {before.Spawn(ScriptRequest(Gated(dir, "kill -TERM $$"))), "SIGNAL 2 15"},
      {before.Spawn(WithDeadline("exec sleep 300", 1500)), "TIMEOUT 2 15"},
      {before.Spawn(ScriptRequest("exec sleep 300")), "STOPPED 2 15"}};
  Suspend();
  PutFile(dir / "go", "");
  daemon().Systemctl({"stop", rows.back().first.unit_name()});
  for (const auto& row : rows) AwaitInactive(row.first.unit_name());
  daemon().Systemctl({"daemon-reload"});
  daemon().Systemctl({"daemon-reexec"});
  const int64_t all_ended_by = UnixMicrosNow();
  daemon().Crash();

  Driver after = Connect();
  for (const auto& [session, ending] : rows) {
    const wire::Session ended = after.AwaitEnd(session.id());
    EXPECT_EQ(Ending(ended), ending);
    EXPECT_LT(ended.ended_at_us(), all_ended_by);
  }
  EXPECT_EQ(after.Output(rows[0].first.id()), "last");
}

TEST_P(Managed, AStopGoesOnAfterACrash) {
  Driver before = Connect();
  const std::string id =
      before.SpawnReady("trap 'echo TERM' TERM; echo READY; while :; do sleep 0.05; done");
  before.Send(StopRequest(id));
  before.AwaitOutput(id, "TERM");
  daemon().Crash();
  const wire::Session session = Connect().AwaitEnd(id);
  EXPECT_EQ(Ending(session), "STOPPED 2 9");
  EXPECT_EQ(session.stopper().kind(), wire::Stopper::USER);
}

TEST_P(Managed, RunLosesNoByteOverCleanRestarts) {
  Process run(PtyctlCommand({"run", "--", "sh", "-c", "seq 1 1500000; exit 3"}));
  for (size_t megabytes = 0; megabytes < 8; megabytes += 2) {
    run.ReadUntil("more output", [&] { return run.out().size() > megabytes * 1'000'000; });
    daemon().Restart();
  }
  const Finished finished = run.Wait();
  EXPECT_EQ(finished.status, 3) << finished;
  EXPECT_TRUE(finished.out == OutputOf({.argv = {"seq", "1", "1500000"}}) + "\n") << finished;
}

TEST_P(Managed, RunFollowAndWaitRideThroughRestarts) {
  Process run(PtyctlCommand({"run", "--name", "rider", "--", "sh", "-c", "cat; exit 4"}));
  run.Write("one\n");
  run.Expect("one\n");
  Process follow(PtyctlCommand({"read", "--raw", "--follow", "rider"}));
  follow.Expect("one\n");
  const std::string waited = Spawn("read line; exit 6");
  Process wait(PtyctlCommand({"wait", waited}));
  daemon().Restart();
  run.Write("two\n");
  run.Expect("two\n");
  follow.Expect("two\n");
  Suspend();
  daemon().Crash();
  run.Write("three\n");
  follow.Expect("three\n");
  PtyctlOk({"write", waited, "\n"});
  EXPECT_EQ(wait.Wait().status, 6);
  run.CloseInput();
  EXPECT_EQ(run.Wait().status, 4);
  EXPECT_EQ(run.out(), "one\ntwo\nthree\n");
  EXPECT_EQ(follow.Wait().out, run.out());
}

TEST_P(Managed, AWriteThatIsRetriedAfterACrashHappensOnce) {
  const std::string id = Connect().SpawnReady(kCat);
  wire::Request write = WriteRequest(id, "once");
  write.mutable_write()->set_writer(7);
  Connect().Call(write);
  daemon().Crash();
  write.mutable_write()->set_retry(true);
  Driver after = Connect();
  after.Call(write);
  after.Write(id, "\n\x04");
  after.AwaitEnd(id);
  EXPECT_EQ(after.Output(id), "READYonce\r\n");
}

TEST_P(Managed, ReloadReexecAndABusRestartChangeNoResult) {
  for (const Args& upheaval :
       {Args{"daemon-reload"}, Args{"daemon-reexec"}, Args{"restart", "dbus.service"}}) {
    SCOPED_TRACE(upheaval.back());
    const TempDir dir;
    Driver client = Connect();
    const std::string during = client.Spawn(Gated(dir, "exit 4"));
    const std::string later = client.Spawn("read line; kill -INT $$");
    const std::string stopped = client.Spawn("exec sleep 300");
    PutFile(dir / "go", "");
    daemon().Systemctl(upheaval);
    client.Write(later, "\n");
    EXPECT_EQ(Ending(client.Stop(stopped)), "STOPPED 2 15");
    EXPECT_EQ(Ending(client.AwaitEnd(during)), "EXIT_CODE 1 4");
    EXPECT_EQ(Ending(client.AwaitEnd(later)), "SIGNAL 2 2");
    AwaitHealth();
    EXPECT_EQ(Ending(client.AwaitEnd(client.Spawn("true"))), "SUCCESS 1 0");
    EXPECT_TRUE(Eventually([&] { return daemon().SessionUnits().empty(); }));
  }
}

TEST_P(Managed, TheRetentionTimeRunsOnAfterACrash) {
  UsePolicy("version = 1\n[retention]\ntime = '1s'\n[profiles.default]\ndefault_for = ['*']\n");
  Driver before = Connect();
  const std::string running = before.Spawn("exec cat");
  before.AwaitEnd(before.Spawn("true"));
  daemon().Crash();
  Driver after = Connect();
  ASSERT_TRUE(Eventually([&] { return after.List().size() == 1; }));
  EXPECT_EQ(after.List()[0].id(), running);
}

TEST_P(Managed, TheFdStoreSurvivesAReexec) {
  const std::string id = Connect().SpawnReady(kCat);
  daemon().Systemctl({"daemon-reexec"});
  daemon().Crash();
  Connect().Write(id, "still\n");
  EXPECT_EQ(Connect().AwaitOutput(id, "still"), "READY");
}

TEST_P(Managed, StoppingTheServiceStopsEverySessionCleanly) {
  const TempDir dir;
  Driver client = Connect();
  const std::string id = client.SpawnReady("trap 'echo > " + dir / "cleaned" +
                                           "; exit' TERM; sleep 300 & echo READY; wait");
  const pid_t pid = client.Status(id).pid();
  const uint64_t stream = client.Send(WatchRequest(id));
  client.Receive(stream);
  daemon().Stop();
  EXPECT_FALSE(IsAlive(pid));
  EXPECT_TRUE(Exists(dir / "cleaned"));
  wire::Event event;
  while (!event.state().has_outcome()) event = client.Receive(stream).event();
  EXPECT_EQ(event.state().outcome().result(), wire::Outcome::STOPPED);
  EXPECT_EQ(daemon().Property("ptyd.service", "Result"), "success");
  EXPECT_TRUE(Eventually([&] { return daemon().SessionUnits().empty(); }));
  daemon().Start();
  EXPECT_EQ(Connect().List().size(), 0);
}

TEST_P(Managed, StartUpStopsStrayUnitsAndNoOthers) {
  const std::string lookalike = "other-0123456789abcdef0123456789abcdef.service";
  OverrideService("KillSignal=SIGKILL");
  const std::string id = Connect().SpawnReady("trap '' HUP; echo READY; exec sleep 300");
  const pid_t pid = Connect().Status(id).pid();
  OutputOf({.argv = {"systemd-run", mode() == Mode::kUser ? "--user" : "--system", "--unit",
                     lookalike, "sleep", "300"},
            .user = daemon().user()});
  daemon().Stop();
  ASSERT_TRUE(IsAlive(pid));
  daemon().Start();
  EXPECT_TRUE(Eventually([&] { return daemon().SessionUnits() == Args{lookalike}; }));
  EXPECT_FALSE(IsAlive(pid));
  daemon().Systemctl({"stop", lookalike});
}

TEST_P(Managed, TheWatchdogReplacesAHungDaemon) {
  EXPECT_NE(daemon().Property("ptyd.service", "WatchdogUSec"), "0");
  EXPECT_NE(daemon().Property("ptyd.service", "WatchdogUSec"), "infinity");
  OverrideService("WatchdogSec=2s\nLimitCORE=0");
  const std::string id = Connect().SpawnReady(kCat);
  const pid_t hung = daemon().pid();
  const auto last_ping = [&] {
    return daemon().Property("ptyd.service", "WatchdogTimestampMonotonic");
  };
  const std::string first_ping = last_ping();
  ASSERT_TRUE(Eventually([&] { return last_ping() != first_ping; }));
  ASSERT_EQ(daemon().pid(), hung);
  Suspend();
  ASSERT_TRUE(Eventually([&] { return !IsAlive(hung); }));
  Connect().Write(id, "alive\n");
  EXPECT_EQ(Connect().AwaitOutput(id, "alive"), "READY");
}

}  // namespace
}  // namespace ptyd::test
