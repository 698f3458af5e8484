// Commands that become another user, through sudo, su or a setuid program.

#include <csignal>

#include "absl/strings/str_cat.h"
#include "tests/system/survival/managed.h"

namespace ptyd::test {
namespace {

// Leaves a process behind that ignores TERM and HUP, and has no terminal.
constexpr char kLeaveOne[] = "trap \"\" TERM HUP; setsid sleep 777 & trap - TERM HUP; echo READY";
constexpr char kLeaveMeekOne[] = "setsid -f sleep 777; until pgrep -fx \"sleep 777\"; do :; done";

class RootProcesses : public Managed {
 protected:
  // Other tests restart the bus, and the logind of systemd 257 does not connect to it again.
  static void SetUpTestSuite() { OutputOf({.argv = {"systemctl", "restart", "systemd-logind"}}); }

  void TearDown() override {
    Shell("pgrep -fx 'sleep 77[78]' | xargs -r kill -KILL");
    Managed::TearDown();
  }

  static bool Lives(const std::string& command) {
    return Execute({.argv = {"pgrep", "-fx", command}}).status == 0;
  }

  std::string SpawnLogin(const std::string& script) {
    std::string id = Spawn(script);
    EXPECT_TRUE(Eventually([] { return Lives("sleep 777"); }));
    return id;
  }

  // The system's daemon stops them. A user's cannot, and says so.
  void ExpectStoppedOrReported(const std::string& id, const std::string& result) {
    EXPECT_EQ(AwaitEnd(id)["result"], result);
    const bool escaped = Connect().Status(id).outcome().processes_escaped();
    EXPECT_EQ(Lives("sleep 777"), escaped);
    EXPECT_EQ(escaped, mode() == Mode::kUser);
  }

 private:
  const ScopedFile sudoers_{"/etc/sudoers.d/test", "alice ALL=(ALL) NOPASSWD: ALL\n"};
};
INSTANTIATE_TEST_SUITE_P(, RootProcesses, SystemdModes(), testing::PrintToStringParamName());

class SystemRootProcesses : public RootProcesses {};
INSTANTIATE_TEST_SUITE_P(, SystemRootProcesses, testing::Values(Mode::kSystem),
                         testing::PrintToStringParamName());

TEST_P(SystemRootProcesses, AListSeesALoginBeginToWaitThoughItsUnitIsIdle) {
  SpawnLogin("exec sudo -i sh -c 'sleep 777 & wait; read line'");
  const auto listed = [&] { return PtyctlJson({"list"})[0]; };
  ASSERT_TRUE(Eventually([&] { return listed() == listed(); }));
  EXPECT_NE(listed()["activity"]["waitingForInput"], "yes");
  Shell("pgrep -fx 'sleep 777' | xargs kill");
  EXPECT_TRUE(Eventually([&] { return listed()["activity"]["waitingForInput"] == "yes"; }));
}

TEST_P(RootProcesses, AStopReachesALoginAndSparesOthers) {
  const std::string id =
      SpawnLogin(absl::StrCat("exec sudo -i sh -c '", kLeaveOne, "; sleep 100'"));
  Spawn("exec sudo -i sleep 778");
  const Process stranger({.argv = {"su", "bob", "-c", "exec sleep 779"}});
  ASSERT_TRUE(Eventually([] { return Lives("sleep 778") && Lives("sleep 779"); }));
  PtyctlOk({"stop", id});
  ExpectStoppedOrReported(id, "stopped");
  EXPECT_TRUE(Lives("sleep 778") && Lives("sleep 779"));
  Shell("pgrep -fx 'sleep 779' | xargs -r kill");
}

TEST_P(SystemRootProcesses, AStopReachesALoginThatHasNoTerminal) {
  const std::string id = Spawn("exec sudo -i sh -c 'setsid sleep 777 & sleep 100'", {"--pipe"});
  ASSERT_TRUE(Eventually([] { return Lives("sleep 777"); }));
  PtyctlOk({"stop", id});
  ExpectStoppedOrReported(id, "stopped");
}

TEST_P(RootProcesses, ADeadlineReachesALogin) {
  const std::string script = absl::StrCat("sudo -i sh -c '", kLeaveMeekOne, "; sleep 100'; true");
  ExpectStoppedOrReported(Spawn(script, {"--timeout", "2s"}), "timeout");
}

TEST_P(RootProcesses, AnEndReachesALoginThatCameWhileTheDaemonWasAway) {
  const TempDir dir;
  const std::string id = Spawn(absl::StrCat("until [ -e ", dir / "go", " ]; do sleep 0.01; done; ",
                                            "sudo -i sh -c '", kLeaveMeekOne, "'"));
  const std::string unit = StatusOf(id)["unitName"].text();
  Suspend();
  PutFile(dir / "go", "");
  AwaitInactive(unit);
  daemon().Crash();
  ExpectStoppedOrReported(id, "success");
}

TEST_P(RootProcesses, ALoginThatLeavesNothingBehindIsNoEscape) {
  Driver client = Connect();
  const wire::Session ended = client.AwaitEnd(client.Spawn("sudo -i true"));
  EXPECT_EQ(Ending(ended), "SUCCESS 1 0");
  EXPECT_FALSE(ended.outcome().processes_escaped());
}

TEST_P(SystemRootProcesses, LoginsOnAnotherTerminalOrOnNoneAreFoundToo) {
  const std::string su = absl::StrCat("sudo su bob -c '", kLeaveMeekOne, "'");
  const std::string no_terminal = "setsid -w " + su + " </dev/null >/dev/null 2>&1; ";
  const std::string id = Spawn(no_terminal + no_terminal + su + "; echo READY; read line");
  AwaitOutput(id, "READY");
  ASSERT_TRUE(Eventually([] { return Shell("pgrep -cfx 'sleep 777'").out == "3\n"; }));
  PtyctlOk({"stop", id});
  EXPECT_FALSE(Lives("sleep 777"));
}

TEST_P(SystemRootProcesses, ASignalReachesOnlyWhatKillWould) {
  const TempDir dir("root", "/usr/local");
  OutputOf({.argv = {"install", "--mode=4755", "/usr/bin/setpriv", dir / "setpriv"}});
  const std::string as_root = dir / "setpriv" + " --reuid=0 sh -c 'echo READY; exec sleep 777'";
  const auto is_stopped = [](pid_t pid) {
    return Contains(Contents(absl::StrCat("/proc/", pid, "/status")), "(stopped)");
  };
  Driver alice = Connect();
  const std::string id = alice.SpawnReady("exec " + as_root);
  const pid_t pid = alice.Status(id).pid();
  for (const auto target : {wire::Signal::MAIN, wire::Signal::ALL})
    EXPECT_EQ(Refusal(alice.Ask(SignalRequest(id, SIGSTOP, target))), "DENIED");
  EXPECT_CONTAINS(Ptyctl({"signal", id, "KILL"}).err, "not permitted");
  EXPECT_FALSE(is_stopped(pid));
  PtyctlOk({"signal", id, "STOP"}, "root");
  EXPECT_TRUE(Eventually([&] { return is_stopped(pid); }));
  EXPECT_EQ(Ending(alice.Stop(id)), "STOPPED 2 15");

  const std::string mixed = alice.SpawnReady(as_root + "; true");
  EXPECT_CONTAINS(Ptyctl({"signal", "--to", "all", mixed, "STOP"}).err, "only 1 of 2");
  EXPECT_TRUE(Eventually([&] { return is_stopped(alice.Status(mixed).pid()); }));
}

}  // namespace
}  // namespace ptyd::test
