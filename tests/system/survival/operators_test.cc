// systemctl is an interface to sessions, and shows none of their secrets.

#include "tests/system/survival/managed.h"

namespace ptyd::test {
namespace {

TEST_P(Managed, ASessionIsAUnitWhoseMainProcessIsTheCommand) {
  const Json session = StatusOf(Spawn("exec sleep 300"));
  const std::string unit = session["unitName"].text();
  EXPECT_EQ(daemon().Property(unit, "MainPID"), session["pid"].Dump());
  EXPECT_CONTAINS(daemon().Systemctl({"status", unit}), "active (running)");
}

TEST_P(Managed, SystemctlStopShowsUpAsAStopBySystemd) {
  Driver client = Connect();
  const wire::Session session = client.Spawn(ScriptRequest("exec sleep 300"));
  daemon().Systemctl({"stop", session.unit_name()});
  const wire::Session ended = client.AwaitEnd(session.id());
  EXPECT_EQ(Ending(ended), "STOPPED 2 15");
  ASSERT_TRUE(ended.has_stopper());
  EXPECT_EQ(ended.stopper().kind(), wire::Stopper::MANAGER);
  EXPECT_CONTAINS(PtyctlOk({"status", session.id()}), "systemd");
}

TEST_P(Managed, SystemctlStopHangsUpOnAnIdleShell) {
  Driver client = Connect();
  const std::string id = client.SpawnReady("PS1=READY exec bash --norc -i");
  daemon().Systemctl({"stop", client.Status(id).unit_name()});
  EXPECT_EQ(Ending(client.AwaitEnd(id)), "STOPPED 2 1");
}

TEST_P(Managed, SystemctlKillShowsUpAsASignal) {
  Driver client = Connect();
  const wire::Session session = client.Spawn(SpawnRequest({"sleep", "300"}));
  daemon().Systemctl({"kill", session.unit_name()});
  EXPECT_EQ(Ending(client.AwaitEnd(session.id())), "SIGNAL 2 15");
}

TEST_P(Managed, SystemctlRestartEndsASessionAndRunsNothingAgain) {
  const TempDir dir;
  Driver client = Connect();
  const std::string id =
      client.SpawnReady("echo ran >> " + dir / "log" + "; echo READY; exec sleep 300");
  // The release of the ended unit can cancel the second half of the job.
  daemon().Systemctl({"restart", "--no-block", client.Status(id).unit_name()});
  EXPECT_EQ(Ending(client.AwaitEnd(id)), "STOPPED 2 15");
  EXPECT_TRUE(Eventually([&] { return daemon().SessionUnits().empty(); }));
  EXPECT_EQ(Contents(dir / "log"), "ran\n");
}

TEST_P(Managed, FreezeAndThawShowUp) {
  const std::string id = Connect().SpawnReady("stty -echo; printf READY; exec cat");
  const std::string unit = StatusOf(id)["unitName"].text();
  daemon().Systemctl({"freeze", unit});
  EXPECT_TRUE(Eventually([&] { return Connect().Status(id).frozen(); }));
  EXPECT_CONTAINS(PtyctlOk({"status", id}), "frozen");
  Connect().Write(id, "typed\n");
  daemon().Crash();
  EXPECT_TRUE(Eventually([&] { return Connect().Status(id).frozen(); }));
  EXPECT_EQ(Connect().Output(id), "READY");
  daemon().Systemctl({"thaw", unit});
  EXPECT_TRUE(Eventually([&] { return !Connect().Status(id).frozen(); }));
  EXPECT_EQ(Connect().AwaitOutput(id, "typed"), "READY");
}

TEST_P(Managed, AFrozenSessionCanBeStopped) {
  Driver client = Connect();
  const wire::Session session = client.Spawn(SpawnRequest({"sleep", "300"}));
  daemon().Systemctl({"freeze", session.unit_name()});
  EXPECT_EQ(Ending(client.Stop(session.id())), "STOPPED 2 15");
}

TEST_P(Managed, NoTextOfTheCallerReachesTheUnit) {
  const TempDir dir;
  PutFile(dir / "needle/needle-program", "#!/bin/sh\nexec cat\n", "alice", 0755);
  const std::string id =
      PtyctlOk({"--owner", "needle-owner", "spawn", "--name", "needle-name", "--title",
                "needle title", "--cwd", dir / "needle", "--env", "NEEDLE=needle", "--",
                dir / "needle/needle-program", "needle-argument"});
  const std::string service = StatusOf(id)["unitName"].text();
  for (const std::string& unit : {service, daemon().Property(service, "Slice")}) {
    const std::string shown =
        daemon().Systemctl({"show", "--all", unit}) + daemon().Systemctl({"cat", unit});
    EXPECT_CONTAINS(shown, "Transient=yes");
    EXPECT_LACKS(shown, "needle");
  }
}

TEST_P(Managed, AFullRuntimeDirectoryIsNamedAsTheCause) {
  const std::string run =
      mode() == Mode::kSystem ? "/run" : "/run/user/" + std::to_string(LookUp("alice").uid);
  const std::string id = Spawn(kCat);
  const std::string blocks = OutputOf({.argv = {"stat", "--file-system", "--format=%b", run}});
  const auto resize = [&](const std::string& count) {
    OutputOf({.argv = {"sh", "-c",
                       "mount --options-mode=ignore -o remount,nosuid,nodev,nr_blocks=" + count +
                           " " + run}});
  };
  {
    const TempDir dir("root", run);
    resize("$(($(stat --file-system --format='%b - %f' " + run + ") + 64))");
    EXPECT_CONTAINS(Shell("head -c 8M /dev/zero > " + dir / "filler").err, "No space");
    const Finished refused = Ptyctl({"run", "--", "true"});
    EXPECT_EQ(refused.status, 125);
    EXPECT_CONTAINS(refused.err, run + " is full");
    daemon().Restart();
    EXPECT_EQ(Ptyctl({"stop", id}).status, 0);
  }
  resize(blocks);
  PtyctlOk({"run", "--", "true"});
}

}  // namespace
}  // namespace ptyd::test
