#include <csignal>

#include "tests/system/terminal/fixture.h"
#include "tests/system/terminal/tmux.h"

namespace ptyd::test {
namespace {

using ScreenTest = TerminalTest;

TEST_F(ScreenTest, AWaitSeesOnlyWhatIsShowing) {
  const std::string id = SpawnReady(
      R"(echo old; printf '\033[H\033[2JREADY \033[7mstep 1\033[m'; read v; printf '\033[1;12H2'; read v)");
  EXPECT_EQ(Await(id, {"--screen", "STEP \\d$", "-i"})["match"], "step 1");
  EXPECT_EQ(Ptyctl({"screen", "--highlights", id}).out.find("READY «step 1»\n"), 0U);
  EXPECT_EQ(Ptyctl({"wait", id, "--screen", "old", "--timeout", "50ms"}).status, 124);
  EXPECT_EQ(Ptyctl({"wait", id, "--screen-gone", "step 1", "--timeout", "150ms"}).status, 124);
  PtyctlOk({"keys", id, "Enter"});
  EXPECT_EQ(Await(id, {"--screen-gone", "step 1"})["reason"], "screen-gone");
  PtyctlOk({"keys", id, "Enter"});
  EXPECT_EQ(Ptyctl({"wait", id, "--screen", "step 3"}).status, 1);
  EXPECT_EQ(Await(id, {"--screen", "step 2"})["reason"], "screen");
}

TEST_F(ScreenTest, AWaitFollowsTheScreenAsItChanges) {
  const std::string id = Spawn(
      R"(for i in $(seq 40); do printf '\033[H\033[2J'; printf "loading $i"; sleep 0.01; done;)"
      R"(printf '\033[H\033[2Jdone'; read v)");
  Await(id, {"--screen", "loading|done"});
  Await(id, {"--screen-gone", "loading"});
  EXPECT_EQ(Ptyctl({"screen", id}).out.find("done\n"), 0U);
}

TEST_F(ScreenTest, EqualsTmuxs) {
  // For printf, on a screen of 10x5.
  const Args outputs = {
      R"(0123456789wraps\n1\n2\n3\nscrolls)",
      R"(0123456789\n0123456789\rX)",
      R"(日本語のテキスト\n123456789語\n🌲 ok 한글)",
      "cafe\u0301 o\u0308\u0304\\n123456789e\u0301\\nか\u3099き\\nก\u0e34น",
      R"(日本語\033[1;3H中\033[2;1H日本語\033[2;3H\033[2P)",
      R"(abcdef\033[1;3H\033[2@\033[2;1Habcdef\033[2;2H\033[2P\033[3;1Habcdef\033[3;2H\033[3X)",
      R"(1\n2\n3\n4\n5\033[2;4r\033[4;1H\nnew\033[2;1H\033Mtop)",
      R"(1\n2\n3\n4\n5\033[2;1H\033[2L\033[5;1H\033[M\033[S\033[2T)",
      R"(a\tb\tc\nxy\b\bZ\033[4hins\033[4l\nr\033[4b)",
      R"(main\0337\033[3;3Hthere\0338!\033[?1049halt\033[?1049lback)",
      R"(main\033[?1049h\033[2;2Halt)",
      R"(\033[?7l0123456789abc\033[?7h\nfull\nrows\033[2;3H\033[1J)",
      R"(\033[2;4r\033[?6h\033[2;2Horigin\033[?6l)",
      R"(gone\033cfresh\033]0;title\a\033Pignored\033\\ \033[38;2;1;2;3mrgb)"};
  for (const std::string& output : outputs) {
    SCOPED_TRACE(output);
    ScreenAsInTmux(RunToEnd("printf '" + output + "'", {"--size", "10x5"}));
  }
}

TEST_F(ScreenTest, ComesAsTextAnsiOrJson) {
  const std::string id = RunToEnd(R"(printf '\033]2;a title\a\033[?25lno \033[1;31mred\033[m\nx')",
                                  {"--size", "20x3"});
  EXPECT_EQ(Ptyctl({"screen", id}).out, "no red\nx\n\n");
  EXPECT_EQ(Ptyctl({"screen", "--ansi", id}).out, "no \033[0;1;31mred\033[0m\nx\n\n");
  const Json screen = PtyctlJson({"screen", id});
  EXPECT_EQ(screen["title"], "a title");
  EXPECT_EQ(screen["cursor"], Json::Parse(R"({"row": 1, "col": 1, "visible": false})"));
}

TEST_F(ScreenTest, FollowsAResize) {
  const std::string id =
      SpawnReady(R"(printf '\033[mREADY\n'; read go; printf 0123456789abc)", {"--size", "40x10"});
  PtyctlOk({"resize", id, "10x4"});
  PtyctlOk({"keys", id, "Enter"});
  AwaitEnd(id);
  EXPECT_EQ(PtyctlOk({"screen", id}), "READY\n\n0123456789\nabc");
}

TEST_F(ScreenTest, IsTheSameAfterAResizeAndARestart) {
  const std::string id =
      SpawnReady(R"(printf '\033[99;99H\033[3A\033[9DX\r'; )" + kShowInput, {"--size", "40x10"});
  PtyctlOk({"screen", id});
  PtyctlOk({"resize", id, "50x20"});
  const Json before = PtyctlJson({"screen", id});
  EXPECT_EQ(before["approximate"], false);
  daemon().Restart();
  EXPECT_EQ(PtyctlJson({"screen", id}).Dump(), before.Dump());
}

TEST_F(ScreenTest, WrapsLinesAnewAtEachSize) {
  const std::string id =
      SpawnReady("printf 'READY 789012345678901234567890'; read go", {"--size", "40x5"});
  PtyctlOk({"screen", id});
  PtyctlOk({"resize", id, "10x5"});
  EXPECT_EQ(RowsOf(PtyctlJson({"screen", id})), "READY 7890\n1234567890\n1234567890\n\n");
  PtyctlOk({"resize", id, "40x5"});
  EXPECT_EQ(RowsOf(PtyctlJson({"screen", id})), "READY 789012345678901234567890\n\n\n\n");
}

TEST_F(ScreenTest, AUsersScreensHaveALimitTogether) {
  const Args huge = {"--size", "1000x1000"};
  Args ids;
  for (int i = 0; i < 18; ++i) PtyctlOk({"screen", ids.emplace_back(Spawn("cat", huge))});
  const std::string last = Spawn("cat");
  PtyctlOk({"screen", last});
  PtyctlOk({"resize", last, "1000x1000"});
  EXPECT_CONTAINS(Ptyctl({"screen", last}).err, "screen limit reached");
  PtyctlOk({"write", last, "unharmed"});
  PtyctlOk({"screen", Spawn("cat", huge, "bob")}, "bob");
  PtyctlOk({"rm", ids[0]});
  Await(last, {"--for", "unharmed"});
  EXPECT_CONTAINS(PtyctlOk({"screen", last}), "unharmed");
}

TEST_F(ScreenTest, AQuerySplitAcrossWritesIsAnsweredOnceWithNoViewer) {
  const std::string id = Spawn(
      R"(stty raw -echo; printf '\033[5;9H\033['; head -c 1 >/dev/null; printf 6n; )" + kShowInput);
  AwaitOutput(id, "9H\033[");
  PtyctlOk({"screen", id});
  PtyctlOk({"write", id, "g"});
  Await(id, {"--for", "5;9R"});
  EXPECT_EQ(InputSeenBy(id), "^[[5;9R");
}

class ScreenFaultTest : public TerminalTest {
 protected:
  // It sets a mode and asks a question, and is not done until it has the answer.
  std::string SpawnAsker() {
    std::string id = Spawn(R"(stty raw -echo; printf '\033[?1hshown\033[5n'; )" + kShowInput);
    Await(id, {"--for", "0n"});
    return id;
  }

  void ExpectUnharmed(const std::string& id) {
    const Json screen = PtyctlJson({"screen", id});
    EXPECT_EQ(screen["lines"][0], "shownREADY");
    EXPECT_EQ(screen["approximate"], false);
    PtyctlOk({"keys", id, "Up"});
    EXPECT_EQ(InputSeenBy(id), "^[[0n^[OA");
  }

  // The only one that the daemon has.
  pid_t ScreenProcess() {
    const std::string search =
        "pgrep --runstates R,S,D,T -x ptyd-screen --parent " + std::to_string(daemon().pid());
    std::string found;
    if (!Eventually([&] { return Occurrences(found = Shell(search).out, "\n") == 1; })) {
      Abandon("there is not one ptyd-screen, but: " + found);
    }
    return std::stoi(found);
  }
};

TEST_F(ScreenFaultTest, AKilledScreenIsReplacedAndAnswersNothingTwice) {
  const std::string id = SpawnAsker();
  for (int round = 0; round < 5; ++round) {
    const pid_t victim = ScreenProcess();
    ASSERT_EQ(kill(victim, SIGKILL), 0);
    ASSERT_TRUE(Eventually([&] { return !IsAlive(victim); }));
    PtyctlOk({"screen", id});
  }
  ExpectUnharmed(id);
}

TEST_F(ScreenFaultTest, AHungScreenIsKilledAndReplaced) {
  const std::string id = SpawnAsker();
  const pid_t victim = ScreenProcess();
  ASSERT_EQ(kill(victim, SIGSTOP), 0);
  ExpectUnharmed(id);
  EXPECT_TRUE(Eventually([&] { return !IsAlive(victim); }));
}

TEST_F(ScreenFaultTest, AHungScreenDoesNotHoldTheCommandUp) {
  const std::string id =
      SpawnReady(R"(printf '\033[?1049hREADY'; read go; )" + kOverflowRing + "exit 7");
  PtyctlOk({"screen", id});
  ASSERT_EQ(kill(ScreenProcess(), SIGSTOP), 0);
  PtyctlOk({"keys", id, "Enter"});
  EXPECT_EQ(AwaitEnd(id)["exitCode"], 7);
  const Json screen = PtyctlJson({"screen", id});
  EXPECT_CONTAINS(RowsOf(screen), "040000\n");
  EXPECT_EQ(screen["alternateScreen"], true);
  EXPECT_EQ(screen["approximate"], true);
}

TEST_F(ScreenFaultTest, ANewDaemonHasTheScreenAndAnswersNothingTwice) {
  const std::string id = SpawnAsker();
  daemon().Restart();
  PtyctlOk({"screen", id});
  daemon().Crash();
  ExpectUnharmed(id);
}

TEST_F(ScreenFaultTest, AHundredMegabytesOfRandomBytesHarmNoSession) {
  const std::string neighbour = SpawnAsker();
  const pid_t daemon_before = daemon().pid();
  const std::string id = Spawn(R"(stty raw -echo; python3 -c '
import random, sys
random.seed(1)
for _ in range(100): sys.stdout.buffer.write(random.randbytes(1000000))'
printf '\030\033c\r\nthe end'; exit 7)");
  ExpectUnharmed(neighbour);
  const Json session = AwaitEnd(id);
  EXPECT_EQ(session["exitCode"], 7);
  EXPECT_EQ(session["cursor"], 100'000'012);
  EXPECT_EQ(PtyctlJson({"read", id})["lines"].items().back()["text"], "the end");
  EXPECT_EQ(PtyctlJson({"screen", id})["lines"][1], "the end");
  EXPECT_EQ(daemon().pid(), daemon_before);
  EXPECT_LACKS(Shell("journalctl --sync; journalctl --unit ptyd").out, id + ": ptyd-screen");
}

TEST_F(ScreenFaultTest, TheScrollbackHasTenThousandLinesInLittleMemory) {
  const std::string id = SpawnReady(R"sh(printf '\033[mREADY\n'; read go
seq -f "$(printf '\033[32m%%0100g\033[m')" 15000; echo FULL; read go)sh");
  const auto own_kib = [this] {
    const std::string status = Contents("/proc/" + std::to_string(ScreenProcess()) + "/status");
    return std::stoi(status.substr(status.find("RssAnon:") + 8));
  };
  PtyctlOk({"screen", id});
  EXPECT_LT(own_kib(), 1024);
  PtyctlOk({"keys", id, "Enter"});
  Await(id, {"--for", "FULL"});
  const Tmux tmux("ptyctl attach --read-only " + id, {120, 40});
  tmux.Await("FULL");
  EXPECT_LT(own_kib(), 8 * 1024);
}

TEST_F(ScreenFaultTest, TheProcessRunsConfined) {
  SpawnAsker();
  const std::string process = "/proc/" + std::to_string(ScreenProcess());
  const std::string status = Contents(process + "/status");
  EXPECT_CONTAINS(status, "Uid:\t65534\t65534\t65534\t65534");
  EXPECT_CONTAINS(status, "CapPrm:\t0000000000000000");
  const auto filters = [](const std::string& text) {
    const std::string label = "Seccomp_filters:";
    return std::stoi(text.substr(text.find(label) + label.size()));
  };
  const std::string daemons = Contents("/proc/" + std::to_string(daemon().pid()) + "/status");
  EXPECT_EQ(filters(status), filters(daemons) + 1);
  EXPECT_EQ(Shell("ls " + process + "/fd").out, "0\n1\n");
  EXPECT_EQ(Contents(process + "/environ"), "");
  EXPECT_EQ(Contents(process + "/oom_score_adj"), "1000\n");
}

}  // namespace
}  // namespace ptyd::test
