// Ctrl-Z, under a real shell in tmux.

#include "tests/system/terminal/fixture.h"
#include "tests/system/terminal/person.h"

namespace ptyd::test {
namespace {

class SuspendTest : public TerminalTest {
 protected:
  void SetUp() override {
    daemon();
    shell_.Await("outer$");
  }

  void Enter(const std::string& line) const { shell_.Run({"send-keys", "-l", line + "\r"}); }
  void Press(const std::string& key) const { shell_.Run({"send-keys", key}); }

  // Of the session "job".
  void AwaitCommandStopped(bool stopped) {
    const std::string status = "/proc/" + StatusOf("job")["pid"].Dump() + "/status";
    ASSERT_TRUE(Eventually([&] { return Contains(Contents(status), "T (stopped)") == stopped; }));
  }

  const Tmux shell_{"PS1='outer$ ' exec bash --norc"};
};

TEST_F(SuspendTest, StopsAPlainCommandAndItsScriptUntilFg) {
  Enter(R"(sh -c "ptyctl run --name job -- sh -c 'expr 6 \* 7; exec sleep 100'; exit \$?")");
  shell_.Await("42");
  Press("C-z");
  shell_.Await("Stopped");
  AwaitCommandStopped(true);
  Enter("bg");
  AwaitCommandStopped(false);
  Enter("clear; fg; echo status $?");
  const std::string modes = "stty -a -F " + shell_.Format("#{pane_tty}");
  ASSERT_TRUE(Eventually([&] { return Contains(Shell(modes).out, "-isig"); }));
  Press("C-c");
  shell_.Await("status 130");
}

TEST_F(SuspendTest, VimGivesTheTerminalBackAndIsRepainted) {
  const TempDir directory;
  Enter("ptyctl run --name job -- vim --clean " + directory / "file");
  shell_.Await("New");
  shell_.Run({"send-keys", "isome text", "Escape", "0"});
  shell_.Await("some text");
  Press("C-z");
  EXPECT_LACKS(shell_.Await("Stopped"), "some text");
  EXPECT_EQ(shell_.Format(kModeFlags), kModesAsNew);
  AwaitCommandStopped(true);
  Enter("fg; echo status $?");
  shell_.Await("some text");
  EXPECT_TRUE(Eventually([&] { return shell_.Screen() == PtyctlOk({"screen", "job"}); }));
  Enter(":wq");
  EXPECT_CONTAINS(shell_.Await("status 0"), "Stopped");
  EXPECT_EQ(Contents(directory / "file"), "some text\n");
}

// As Node's REPL does: it prints nothing, and waits for CONT.
TEST_F(SuspendTest, SoDoesAProgramThatOnlyRestoresTheSettings) {
  const TempDir directory;
  PutFile(directory / "script",
          "stty raw; echo READY; head -c1; stty -raw; trap 'echo continued; exit' CONT\n"
          "sleep 100 & wait",
          "alice");
  Enter("ptyctl run -- sh " + directory / "script");
  shell_.Await("READY");
  Press("C-z");
  shell_.Await("Stopped");
  Enter("fg");
  shell_.Await("continued");
}

TEST_F(SuspendTest, IsLeftToAShellInsideAndToAProgramThatReadsIt) {
  Enter("clear; ptyctl run --name job --env PS1='inner$ ' -- bash --norc; echo status $?");
  shell_.Await("inner$");
  Press("C-z");
  Enter("sh -c 'expr 6 \\* 7; exec sleep 100'");
  shell_.Await("42");
  Press("C-z");
  shell_.Await("Stopped");
  Enter("exec sh -c 'stty raw -echo; expr 6 \\* 8; exec cat -v'");
  shell_.Await("48");
  Press("C-z");
  shell_.Await("48\n  ^Z");
  shell_.Run({"send-keys", "x", "C-]", "d"});
  EXPECT_EQ(Occurrences(shell_.Await("status 0"), "Stopped"), 1U);
  Await("job", {"--since", "0", "--for", "Zx"});
}

TEST_F(SuspendTest, UnderAttachItGoesToTheSession) {
  Enter("ptyctl attach " + SpawnReady(kShowInput));
  shell_.Await("READY");
  shell_.Run({"send-keys", "C-z", "x"});
  shell_.Await("^Zx");
}

TEST_F(SuspendTest, ARunWithPipedInputStopsItsCommandToo) {
  Enter("ptyctl run --name job -- sh -c 'expr 6 \\* 7; exec sleep 100' </dev/null");
  shell_.Await("42");
  Press("C-z");
  shell_.Await("Stopped");
  AwaitCommandStopped(true);
  Enter("fg");
  AwaitCommandStopped(false);
}

}  // namespace
}  // namespace ptyd::test
