#include <csignal>
#include <random>

#include "tests/support/system_test.h"

namespace ptyd::test {
namespace {

class RunTest : public SystemTest {
 protected:
  Command Piped(const std::string& script) {
    return PtyctlCommand({"run", "--name", "job", "--", "sh", "-c", script});
  }

  Command OnTerminal(Command command) {
    daemon();
    command.terminal = {.cols = 100, .rows = 30};
    return command;
  }

  // A shell script of alice's.
  Command Script(const std::string& script) {
    daemon();
    return {.argv = {"bash", "-c", script}, .user = "alice"};
  }

  bool NoSessionsLeft() {
    return Eventually([&] { return PtyctlJson({"list"}).size() == 0; });
  }
};

bool IsCooked(const termios& modes) {
  return (modes.c_lflag & (ICANON | ECHO | ISIG)) == (ICANON | ECHO | ISIG) &&
         (modes.c_oflag & OPOST) != 0;
}

TEST_F(RunTest, WithoutATerminalNoPagerStarts) {
  EXPECT_EQ(OutputOf(Script("GIT_PAGER=less ptyctl run -- git help -a </dev/null | wc -l")),
            OutputOf(Script("git help -a | wc -l")));
  EXPECT_EQ(
      OutputOf(Script("GH_PAGER=less ptyctl run --env PAGER=mine -- printenv GH_PAGER PAGER")),
      "cat\nmine");
  Command on_terminal = OnTerminal(Piped("echo \"<$PAGER>\""));
  on_terminal.env.emplace_back("PAGER=less");
  EXPECT_CONTAINS(Execute(on_terminal).out, "<less>");
}

TEST_F(RunTest, PrintsNothingOfItsOwnAndLeavesNothing) {
  const Finished run = Execute(Piped("echo out; echo err >&2; test -t 0 && test -t 1"));
  EXPECT_EQ(run.status, 0);
  EXPECT_EQ(run.out, "out\nerr\n");
  EXPECT_EQ(run.err, "");
  EXPECT_EQ(PtyctlJson({"list"}).size(), 0);
}

TEST_F(RunTest, ExitsAsTheCommandDid) {
  EXPECT_EQ(Execute(Piped("exit 7")).status, 7);
  EXPECT_EQ(Execute(Piped("kill -USR1 $$")).status, 128 + SIGUSR1);
  EXPECT_EQ(Ptyctl({"run", "no-such-program"}).status, 127);
  EXPECT_EQ(Ptyctl({"run", "/etc/passwd"}).status, 126);
  EXPECT_EQ(Ptyctl({"run", "--cwd", "/no/such", "true"}).status, 125);
  const Finished late = Ptyctl({"run", "--timeout", "100ms", "sleep", "1000"});
  EXPECT_EQ(late.status, 124);
  EXPECT_CONTAINS(late.err, "deadline");
}

TEST_F(RunTest, AStopIsNeverASuccess) {
  Process run(Piped("trap 'exit 0' TERM; echo READY; sleep 1000 & wait"));
  run.Expect("READY");
  PtyctlOk({"stop", "job"});
  const Finished finished = run.Wait();
  EXPECT_EQ(finished.status, 128 + SIGTERM);
  EXPECT_CONTAINS(finished.err, "stopped");
}

TEST_F(RunTest, PassesOnDirectoryEnvironmentAndUmask) {
  const Finished run =
      Execute(Script("cd /usr; umask 027; export A=outer B=kept;"
                     "ptyctl run --cwd share --env A=inner -- sh -c 'pwd; umask; echo $A $B';"
                     "ptyctl run --clean-env --env C=1 -- /usr/bin/env"));
  EXPECT_EQ(run.out, "/usr/share\n0027\ninner kept\nC=1\nTERM=xterm-256color\n") << run;
}

TEST_F(RunTest, ACommandIsToldOfItsOwnSessionAndOfNoOuterOne) {
  const std::string id = OutputOf(
      Script("export PTYD_SESSION=pty_00000000 PTYD_PROFILE=outer PTYD_SANDBOX=outer;"
             "ptyctl spawn -- sh -c 'echo $PTYD_SESSION $PTYD_PROFILE ${PTYD_SANDBOX-none}.'"));
  AwaitOutput(id, ".");
  EXPECT_CONTAINS(RawOutput(id), id + " default none.");
  EXPECT_EQ(PtyctlOk({"run", "--profile", "opencode", "printenv", "PTYD_PROFILE"}), "opencode");
}

TEST_F(RunTest, PwdNamesTheDirectoryThatWasAskedFor) {
  EXPECT_EQ(OutputOf(Script("cd /usr; ptyctl run --cwd share -- printenv PWD")), "/usr/share");
}

TEST_F(RunTest, PipedInputOfAnyBytesArrivesWhole) {
  std::mt19937 random(1);
  std::string input;
  for (int i = 0; i < 1'500'000; ++i) input += static_cast<char>(random());
  for (const size_t length : {4093, 4094, 4095, 4096, 8188, 300'000}) {
    input += "\n" + std::string(length, 'x') + "\n" + std::string(length, '\x04');
  }
  const Finished run = Execute(Piped("cat"), input);
  EXPECT_EQ(run.status, 0);
  EXPECT_EQ(run.out.size(), input.size());
  EXPECT_TRUE(run.out == input);
}

TEST_F(RunTest, AReaderOfSingleBytesSeesNoEarlyEof) {
  EXPECT_EQ(Execute(Piped("dd bs=1 status=none | wc -c"), std::string(10'000, 'x')).out, "10000\n");
}

TEST_F(RunTest, AnUnfinishedLineArrivesBeforeTheInputEnds) {
  Process run(Piped("head -c 4; echo :"));
  run.Write("ping");
  run.Expect("ping:");
  EXPECT_EQ(run.Wait().status, 0);
}

TEST_F(RunTest, EveryLaterReaderGetsEof) {
  EXPECT_EQ(Execute(Piped("cat; cat; cat; echo end"), "once").out, "onceend\n");
  EXPECT_EQ(Execute(Script("ptyctl run -- sh -c 'cat; echo closed' <&-")).out, "closed\n");
}

TEST_F(RunTest, AStalledReaderPausesTheCommandAndLosesNothing) {
  constexpr size_t kBytes = 12'000'000;
  Process run(Piped("echo READY; head -c " + std::to_string(kBytes) + " /dev/zero"));
  run.Expect("READY\n");
  ASSERT_TRUE(Eventually([&] { return StatusOf("job")["cursor"].number() >= 1'500'000; }));
  EXPECT_EQ(StatusOf("job")["state"], "running");
  const Finished finished = run.Wait();
  EXPECT_EQ(finished.out.size(), 6 + kBytes);
  EXPECT_EQ(finished.err, "");
}

TEST_F(RunTest, EndsQuietlyWhenItsReaderGoes) {
  const Finished run = Execute(Script("ptyctl run -- yes | head -n 1; echo ${PIPESTATUS[0]}"));
  EXPECT_EQ(run.out, "y\n141\n");
  EXPECT_EQ(run.err, "");
  EXPECT_TRUE(NoSessionsLeft());
}

TEST_F(RunTest, FailsWhenItsOutputCannotBeWritten) {
  const Finished run = Execute(Script("ptyctl run -- echo hi >/dev/full"));
  EXPECT_EQ(run.status, 125);
  EXPECT_CONTAINS(run.err, "ENOSPC");
}

TEST_F(RunTest, KillingItStopsTheCommand) {
  for (const int signal : {SIGKILL, SIGTERM, SIGHUP}) {
    Process run(Piped("echo $$; exec yes"));
    const pid_t command = std::stoi(run.ReadLine());
    // With nobody reading, it is stuck in a write by now.
    ASSERT_TRUE(Eventually([&] { return StatusOf("job")["cursor"].number() >= 1'000'000; }));
    run.Signal(signal);
    EXPECT_TRUE(Eventually([&] { return !IsAlive(run.pid()) && !IsAlive(command); })) << signal;
    EXPECT_EQ(run.Wait().signal, signal);
    EXPECT_TRUE(NoSessionsLeft());
  }
}

TEST_F(RunTest, AnInterruptInAPipelineReachesTheCommand) {
  Process trapping(Piped("trap 'echo caught; exit 3' INT; echo READY; sleep 1000 & wait"));
  trapping.Expect("READY");
  trapping.Signal(SIGINT);
  trapping.Expect("caught");
  EXPECT_EQ(trapping.Wait().status, 3);

  Process plain(Piped("echo READY; exec sleep 1000"));
  plain.Expect("READY");
  plain.Signal(SIGINT);
  EXPECT_EQ(plain.Wait().signal, SIGINT);
}

TEST_F(RunTest, OnATerminalItIsRawAndThenRestored) {
  Process run(OnTerminal(Piped("printf 'name? '; read name; echo \"<$name>\"")));
  run.Expect("name? ");
  EXPECT_EQ(run.TerminalModes().c_lflag & (ICANON | ECHO | ISIG), 0);
  run.Write("bob\r");
  const Finished finished = run.Wait();
  EXPECT_EQ(finished.out, "name? bob\r\n<bob>\r\n");
  EXPECT_TRUE(IsCooked(run.TerminalModes()));
}

TEST_F(RunTest, FollowsTheTerminalsSize) {
  Process run(
      OnTerminal(Piped("trap 'stty size' WINCH; stty size; while :; do sleep 1000 & wait; done")));
  run.Expect("30 100");
  run.Resize({.cols = 61, .rows = 17});
  run.Expect("17 61");
  EXPECT_EQ(StatusOf("job")["cols"], 61);
}

TEST_F(RunTest, CtrlCEndsAFlood) {
  Process run(OnTerminal(Piped("exec yes")));
  run.Expect("y\r\ny\r\n");
  run.Write("\x03");
  EXPECT_EQ(run.Wait().status, 128 + SIGINT);
  EXPECT_TRUE(IsCooked(run.TerminalModes()));
}

TEST_F(RunTest, TheTerminalIsRestoredAfterASignalOrAnError) {
  Process killed(OnTerminal(Piped("echo READY; exec sleep 1000")));
  killed.Expect("READY");
  killed.Signal(SIGTERM);
  EXPECT_EQ(killed.Wait().signal, SIGTERM);
  EXPECT_TRUE(IsCooked(killed.TerminalModes()));
  ASSERT_TRUE(NoSessionsLeft());

  Process removed(OnTerminal(Piped("echo READY; exec sleep 1000")));
  removed.Expect("READY");
  PtyctlOk({"rm", "job"});
  EXPECT_NE(removed.Wait().status, 0);
  EXPECT_TRUE(IsCooked(removed.TerminalModes()));
}

TEST_F(RunTest, ClosingTheTerminalStopsTheCommand) {
  Process run(OnTerminal(Piped("echo $$; exec sleep 1000")));
  const pid_t command = std::stoi(run.ReadLine());
  run.HangUp();
  EXPECT_TRUE(Eventually([&] { return !IsAlive(command); }));
  EXPECT_TRUE(NoSessionsLeft());
}

TEST_F(RunTest, DetachingLeavesTheCommandRunning) {
  Process run(OnTerminal(Piped("echo READY; read line; echo got $line")));
  run.Expect("READY");
  run.Write(
      "\x1d"
      "d");
  EXPECT_EQ(run.Wait().status, 0);
  EXPECT_TRUE(IsCooked(run.TerminalModes()));
  EXPECT_EQ(StatusOf("job")["leased"], false);
  PtyctlOk({"write", "--enter", "job", "later"});
  AwaitOutput("job", "got later");
}

TEST_F(RunTest, TheRestOfAPipelineKeepsItsNewlines) {
  Process run(OnTerminal(Script("ptyctl run -- sh -c 'echo a; echo b; read x' | cat")));
  EXPECT_EQ(run.Expect("b\r\n"), "a\r\n");
  run.Write("\r");
  EXPECT_EQ(run.Wait().status, 0);
}

TEST_F(RunTest, ABackgroundJobLeavesTheTerminalAloneUntilItIsBroughtForward) {
  Process shell(OnTerminal(Script(
      "set -m; ptyctl run -- sh -c 'echo READY; read x; echo got $x' & read -r _; fg >/dev/null")));
  shell.Expect("READY");
  EXPECT_TRUE(IsCooked(shell.TerminalModes()));
  shell.Write("\r");
  ASSERT_TRUE(Eventually([&] { return !IsCooked(shell.TerminalModes()); }));
  shell.Write("keys\r");
  shell.Expect("got keys");
  EXPECT_EQ(shell.Wait().status, 0);
}

TEST_F(RunTest, KeysTypedDuringARestartArriveOnce) {
  Process run(OnTerminal(Piped("stty -echo; echo READY; read a; read b; echo \"<$a,$b>\"")));
  run.Expect("READY");
  daemon().Systemctl({"restart", "--no-block", "ptyd.service"});
  run.Write("one\r");
  daemon().Restart();
  run.Write("two\r");
  run.Expect("<one,two>");
  EXPECT_EQ(run.Wait().status, 0);
}

}  // namespace
}  // namespace ptyd::test
