#include <csignal>

#include "tests/support/driver.h"
#include "tests/system/terminal/fixture.h"
#include "tests/system/terminal/person.h"

namespace ptyd::test {
namespace {

class AttachTest : public TerminalTest {
 protected:
  void SetUp() override { daemon(); }

  void AwaitViewers(const std::string& id, int count) {
    ASSERT_TRUE(Eventually([&] { return StatusOf(id)["viewers"] == count; }));
  }

  // The session's screen is read second, since attaching may resize it.
  void ExpectSameScreenAt(const std::string& text, const Person& person, const std::string& id) {
    const std::string shown = person.Await(text);
    EXPECT_EQ(shown, PtyctlOk({"screen", id}));
  }

  void AwaitSize(const std::string& id, int cols, int rows) {
    ASSERT_TRUE(Eventually([&] {
      const Json session = StatusOf(id);
      return session["cols"] == cols && session["rows"] == rows;
    }));
  }
};

TEST_F(AttachTest, RestoresModesThatLeftTheRingAndUndoesThemOnDetach) {
  const std::string id = SpawnReady(kSetModes + kOverflowRing + kShowInput, {"--size", "80x24"});
  ASSERT_GT(StatusOf(id)["firstCursor"].number(), 100);
  const Person person("attach " + id);
  person.AwaitFormat(kModeFlags, kModesSet);
  ExpectSameScreenAt("READY", person, id);
  person.Paste("pasted");
  person.Await("^[[200~pasted^[[201~");
  person.Detach();
  person.ExpectRestored(0);
  EXPECT_CONTAINS(person.Screen(), "detached from " + id);
  EXPECT_EQ(StatusOf(id)["state"], "running");
}

TEST_F(AttachTest, BringsTheScrollbackAndKeepsTheTerminalsOwn) {
  const std::string id =
      SpawnReady(R"(seq 1000; printf '\033[31mred\033[m\n'; )" + kShowInput, {"--size", "80x24"});
  const auto expect_from = [&](int first, const std::string& options) {
    const Person person("attach " + options + " " + id);
    ExpectSameScreenAt("READY", person, id);
    std::string expected = "earlier\n";
    for (int line = first; line <= 1000; ++line) expected += std::to_string(line) + "\n";
    EXPECT_EQ(person.Run({"capture-pane", "-p", "-S", "-"}), expected + "red\nREADY\n");
    EXPECT_CONTAINS(person.Run({"capture-pane", "-p", "-e"}), "\033[31mred");
  };
  expect_from(1, "");
  // Three rows are not numbers, so the screen starts at 980.
  expect_from(780, "--scrollback 200");
  expect_from(980, "--scrollback 0");
}

TEST_F(AttachTest, ANarrowerTerminalGetsAWrappedLineWhole) {
  const std::string line = "https://example.test/" + std::string(80, 'x') + "/the-end";
  const std::string id = SpawnReady("echo " + line + "; " + kShowInput, {"--size", "100x24"});
  const Person person("attach " + id, {70, 24});
  ExpectSameScreenAt("READY", person, id);
  EXPECT_CONTAINS(person.Run({"capture-pane", "-p", "-J"}), line + "\n");
}

TEST_F(AttachTest, JoinsVimAndRidesThroughARestartAndACrash) {
  const TempDir directory;
  const std::string id = Spawn("exec vim --clean " + directory / "file");
  Await(id, {"--for", "New"});
  PtyctlOk({"write", id, "ione"});
  const Person person("attach " + id);
  person.Await("one");
  daemon().Restart();
  person.Type(" two");
  person.Await("one two");
  daemon().Crash();
  person.Type(" 三");
  person.Await("one two 三");
  EXPECT_TRUE(Eventually([&] { return person.Screen() == PtyctlOk({"screen", id}); }));
  person.Run({"send-keys", "Escape", ":wq", "Enter"});
  person.ExpectRestored(0);
  EXPECT_EQ(Contents(directory / "file"), "one two 三\n");
}

TEST_F(AttachTest, RestoresTheTerminalWhenTheCommandEnds) {
  const Person person("attach " + SpawnReady(kSetModes + "echo READY; read go; exit 3"));
  person.AwaitFormat(kModeFlags, kModesSet);
  person.Run({"send-keys", "Enter"});
  person.ExpectRestored(3);
}

TEST_F(AttachTest, RestoresTheTerminalWhenItIsKilled) {
  const Person person("attach " + SpawnReady(kSetModes + kShowInput));
  person.AwaitFormat(kModeFlags, kModesSet);
  const std::string viewer =
      OutputOf({.argv = {"pgrep", "--parent", person.Format("#{pane_pid}")}});
  ASSERT_EQ(kill(std::stoi(viewer), SIGTERM), 0);
  person.ExpectRestored(128 + SIGTERM);
}

TEST_F(AttachTest, RestoresTheTerminalWhenTheSessionIsLostWithItsDaemon) {
  Daemon direct(Mode::kDirect, "alice");
  const std::string id = Driver(direct, "alice").SpawnReady(kSetModes + kShowInput);
  const Person person("--socket " + direct.socket_path() + " attach " + id);
  person.AwaitFormat(kModeFlags, kModesSet);
  direct.Crash();
  person.ExpectRestored(125);
  direct.Stop();
}

TEST_F(AttachTest, ReplaysNoQuery) {
  const std::string id = Spawn(R"(stty raw -echo; printf '\033[5n'; )" + kShowInput);
  Await(id, {"--for", "0n"});
  const Person person("attach " + id);
  person.Await("READY");
  person.Type("!");
  person.Await("!");
  EXPECT_EQ(InputSeenBy(id), "^[[0n!");
}

TEST_F(AttachTest, AQueryGetsOneAnswerWhoeverIsWatching) {
  // Each line that it is sent makes it ask, and say how many answers it has had.
  const std::string id = SpawnReady(R"(exec python3 -c '
import os, tty
tty.setraw(0)
os.write(1, b"READY\r\n")
seen = b""
while byte := os.read(0, 1):
    seen += byte
    if byte == b"?": os.write(1, b"\033[5nasked %d\r\n" % seen.count(b"?"))
    if byte == b".": os.write(1, b"fence %d\r\n" % seen.count(b"."))
    if byte == b"=": os.write(1, b"answers %d\r\n" % seen.count(b"\033[0n"))')");
  int asked = 0;
  int fences = 0;
  const auto expect_one_answer = [&](const std::vector<const Person*>& typists) {
    PtyctlOk({"write", id, "?"});
    const std::string question = "asked " + std::to_string(++asked);
    Await(id, {"--for", question});
    // A terminal's answer goes before a key that is pressed once the question is on its screen.
    for (const Person* person : typists) {
      person->Await(question);
      person->Type(".");
      person->Await("fence " + std::to_string(++fences));
    }
    PtyctlOk({"screen", id});
    const std::string since = PtyctlJson({"write", id, "="})["startCursor"].Dump();
    EXPECT_EQ(Await(id, {"--since", since, "--for", R"(answers \d+)"})["match"],
              "answers " + std::to_string(asked));
  };

  const Person watcher("attach --read-only " + id);
  AwaitViewers(id, 1);
  expect_one_answer({});
  const Person first("attach " + id);
  AwaitViewers(id, 2);
  expect_one_answer({&first});
  const Person second("attach " + id);
  AwaitViewers(id, 3);
  expect_one_answer({&first, &second});
  daemon().Restart();
  AwaitViewers(id, 3);
  expect_one_answer({&first, &second});
  second.Detach();
  AwaitViewers(id, 2);
  expect_one_answer({&first});
  first.Detach();
  AwaitViewers(id, 1);
  expect_one_answer({});
  watcher.Await("answers 6");
}

TEST_F(AttachTest, AReadOnlyViewerNeitherTypesNorResizes) {
  const std::string id = SpawnReady(kShowInput, {"--size", "50x10"});
  const Person watcher("attach --read-only " + id);
  watcher.Await("READY");
  PtyctlOk({"write", id, "live"});
  watcher.Await("live");
  watcher.Type("ignored");
  watcher.Detach();
  watcher.ExpectRestored(0);
  EXPECT_EQ(InputSeenBy(id), "live");
  EXPECT_EQ(StatusOf(id)["cols"], 50);
}

TEST_F(AttachTest, TheDaemonEnforcesReadOnly) {
  const std::string id = SpawnReady(kShowInput);
  Driver viewer(daemon(), "alice");
  wire::Request watch = WatchRequest(id);
  watch.mutable_watch()->set_read_only(true);
  viewer.Call(watch);
  for (const wire::Request& request : {WriteRequest(id, "x"), ResizeRequest(id, 9, 9),
                                       SignalRequest(id, SIGTERM), StopRequest(id)}) {
    EXPECT_EQ(Refusal(viewer.Ask(request)), "DENIED");
  }
  EXPECT_EQ(InputSeenBy(id), "");
}

TEST_F(AttachTest, WhoeverTypedLastSetsTheSize) {
  const std::string id = SpawnReady(kShowInput);
  const Person small("attach " + id, {60, 20});
  AwaitViewers(id, 1);
  AwaitSize(id, 60, 20);
  const Person large("attach " + id, {100, 30});
  large.Await("READY");
  small.Type("a");
  large.Await("\na");
  AwaitSize(id, 60, 20);
  large.Type("b");
  small.Await("\nab");
  AwaitSize(id, 100, 30);
  large.Run({"resize-window", "-x", "90", "-y", "25"});
  AwaitSize(id, 90, 25);
}

TEST_F(AttachTest, AResizeRepaintsTheScreenAndRepeatsNoScrollback) {
  const std::string id = SpawnReady("seq 100; " + kShowInput, {"--size", "80x24"});
  const Person person("attach " + id);
  person.Await("READY");
  // Only a repaint takes this away, since the session knows nothing of it.
  Shell("printf stray >" + person.Format("#{pane_tty}"));
  person.Await("stray");
  person.Run({"resize-window", "-x", "60", "-y", "24"});
  AwaitSize(id, 60, 24);
  EXPECT_TRUE(Eventually([&] { return person.Screen() == PtyctlOk({"screen", id}); }));
  std::string expected = "earlier\n";
  for (int line = 1; line <= 100; ++line) expected += std::to_string(line) + "\n";
  EXPECT_EQ(person.Run({"capture-pane", "-p", "-S", "-"}), expected + "READY\n");
}

TEST_F(AttachTest, TheCommandIsToldTheTerminalsPixels) {
  const std::string report = R"(
import fcntl, struct, termios
while True:
    print("%dx%d in %dx%d" % struct.unpack("4H", fcntl.ioctl(0, termios.TIOCGWINSZ, bytes(8))))
    input())";
  const auto on_terminal = [&](const Args& args, TerminalSize size) {
    Command command = PtyctlCommand(args);
    command.terminal = size;
    return command;
  };
  Process runner(
      on_terminal({"run", "--name", "images", "--", "python3", "-c", report}, {80, 24, 800, 480}));
  runner.Expect("24x80 in 800x480");
  Process joiner(on_terminal({"attach", "images"}, {80, 24, 1600, 960}));
  joiner.Expect("24x80 in 800x480");
  joiner.Write("\r");
  joiner.Expect("24x80 in 1600x960");
}

TEST_F(AttachTest, AViewerThatFellBehindIsRedrawn) {
  const std::string id = SpawnReady("echo READY; read go; " + kSetModes + "read go; " +
                                    kOverflowRing + "echo END; read go");
  const Person person("attach " + id);
  person.Await("READY");
  PtyctlOk({"keys", id, "Enter"});
  person.AwaitFormat(kModeFlags, kModesSet);
  const pid_t viewer =
      std::stoi(OutputOf({.argv = {"pgrep", "--parent", person.Format("#{pane_pid}")}}));
  ASSERT_EQ(kill(viewer, SIGSTOP), 0);
  PtyctlOk({"keys", id, "Enter"});
  Await(id, {"--for", "END"});
  ASSERT_EQ(kill(viewer, SIGCONT), 0);
  ExpectSameScreenAt("END", person, id);
  person.AwaitFormat(kModeFlags, kModesSet);
}

TEST_F(AttachTest, CreateStartsAShellOnlyIfThereIsNone) {
  const Person first("attach --create work");
  first.Await("$");
  first.Type("kept=$((6 * 7)); ptyctl attach work\r");
  first.Await("from inside itself");
  first.Detach();
  first.ExpectRestored(0);
  const Person second("attach --create work");
  second.Await("from inside itself");
  second.Type("exit $kept\r");
  second.ExpectRestored(42);
  EXPECT_EQ(PtyctlJson({"list"}).size(), 1U);
}

TEST_F(AttachTest, RunCanDetachAndBeJoinedAgain) {
  const TempDir directory;
  PutFile(directory / "script", kSetModes + kShowInput, "alice");
  const Person runner("run --name job -- sh " + directory / "script");
  runner.Await("READY");
  runner.Run({"send-keys", "C-]", "C-]", "C-]", "x"});
  runner.Await("^]^]x");
  runner.Detach();
  runner.ExpectRestored(0);
  const Person joiner("attach job");
  joiner.Await("^]^]x");
  joiner.AwaitFormat(kModeFlags, kModesSet);
}

}  // namespace
}  // namespace ptyd::test
