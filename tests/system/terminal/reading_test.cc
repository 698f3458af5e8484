#include "tests/system/terminal/fixture.h"

namespace ptyd::test {
namespace {

using ReadTest = TerminalTest;
using WaitTest = TerminalTest;

TEST_F(ReadTest, ACharacterSplitAcrossReadsStaysWhole) {
  const std::string id = Spawn(R"(stty -echo; printf 'a\360\237'; read go; printf '\214\262b\n')");
  AwaitOutput(id, "a\360\237");
  Process follower(PtyctlCommand({"read", "--follow", id}));
  const Json first = PtyctlJson({"read", id});
  EXPECT_EQ(first["lines"][0]["text"], "a");
  PtyctlOk({"keys", id, "Enter"});
  EXPECT_EQ(follower.Wait().out, "a🌲b\n");
  EXPECT_EQ(PtyctlOk({"read", id, "--since", first["cursor"].Dump()}), "🌲b");
}

TEST_F(ReadTest, BinaryOutputGivesValidJson) {
  const std::string id =
      RunToEnd(R"(printf 'x\377y\000z\n'; yes 🌲 | head -n 5000 | tr -d '\n'; echo)");
  std::string forest;
  for (int i = 0; i < 5000; ++i) forest += "🌲";
  const Json lines = PtyctlJson({"read", id})["lines"];
  EXPECT_EQ(lines[0]["text"], "x\uFFFDyz");
  EXPECT_EQ(lines[1]["text"], forest);
  // The first line has 7 bytes, so this is inside the first tree.
  EXPECT_EQ(PtyctlJson({"read", id, "--since", "9"})["lines"][0]["text"], forest.substr(4));
}

TEST_F(ReadTest, AProgressBarIsOneLine) {
  const std::string id = RunToEnd(
      R"(for n in $(seq 0 1000); do printf '\r\033[Kstep %s/1000' $n; done; printf '\nabcdef\rXY\n')");
  EXPECT_EQ(Ptyctl({"read", id}).out, "step 1000/1000\nXYcdef\n");
}

TEST_F(ReadTest, RowsThatAreRedrawnAreThereOnce) {
  const std::string id = RunToEnd(R"(printf 'a 0\nb 0\n'
for n in $(seq 300); do printf '\033[2Aa %s\r\033[2B\033[1Ab %s\r\033[1B' $n $n; done; echo ERROR)");
  EXPECT_EQ(PtyctlOk({"read", "-n", id}), "1:a 300\n2:b 300\n3:ERROR");
  EXPECT_EQ(Await(id, {"--for", "^b 17$"})["match"], "b 17");
}

TEST_F(ReadTest, AFollowerGetsARowAgainWhenItIsRedrawn) {
  const std::string id =
      Spawn(R"(stty -echo; printf 'a 0\nb 0\n'; read go; printf '\033[2Aa 1\n\nend')");
  Process follower(PtyctlCommand({"read", "-n", "--follow", id}));
  follower.Expect("b 0");
  PtyctlOk({"keys", id, "Enter"});
  EXPECT_EQ(follower.Wait().out, "1:a 0\n2:b 0\n1:a 1\n5:end\n");
}

TEST_F(ReadTest, OutputIsReadAtTheSizeThatItWasWrittenFor) {
  // The first line is wrapped as readline does it, and the second is redrawn.
  const std::string id = Spawn(R"(stty -echo; printf '$ echo 123 \r456\n'; read go
printf 'a line of 20 columns\n\033[Athe next\033[K\n'; read go; printf '$ echo 1 \r2')",
                               {"--size", "10x5"});
  const std::string since = Await(id, {"--for", "456\n"})["cursor"].Dump();
  PtyctlOk({"resize", id, "30x5"});
  PtyctlOk({"keys", id, "Enter"});
  Await(id, {"--for", "next\n"});
  PtyctlOk({"resize", id, "8x3"});
  daemon().Restart();
  PtyctlOk({"keys", id, "Enter"});
  AwaitEnd(id);
  EXPECT_EQ(PtyctlOk({"read", id}), "$ echo 123456\nthe next\n$ echo 12");
  EXPECT_EQ(PtyctlOk({"read", id, "--since", since}), "the next\n$ echo 12");
  EXPECT_EQ(PtyctlOk({"read", id, "--since", "40"}), "the next\n$ echo 12");
}

TEST_F(ReadTest, ALimitDoesNotPartLinesThatShareANumber) {
  const std::string id = RunToEnd(R"(printf 'one\ntwo\033Ethree\nfour')");
  EXPECT_EQ(PtyctlOk({"read", "-n", id, "--limit", "2"}), "1:one");
  EXPECT_EQ(PtyctlOk({"read", "-n", id, "--offset", "1", "--limit", "2"}), "2:two\n2:three");
}

TEST_F(ReadTest, TheRestOfASequenceThatTheRingCutIsNoText) {
  // The ring holds 2 MiB, which here start with "196mtext".
  const std::string id =
      RunToEnd(R"(stty -onlcr; printf '\033[38;5;196mtext\n'; yes | head -c 2097143)");
  EXPECT_EQ(StatusOf(id)["firstCursor"], 7);
  EXPECT_EQ(PtyctlOk({"read", id, "--limit", "1"}), "text");
}

TEST_F(ReadTest, ColourDoesNotDefeatASearch) {
  const std::string id = RunToEnd(R"(echo other; printf 'localhost:\033[1m5173\033[0m\n')");
  EXPECT_EQ(PtyctlOk({"read", id, "--grep", R"(localhost:\d+)"}), "localhost:5173");
  EXPECT_EQ(Await(id, {"--for", R"(localhost:\d+)"})["match"], "localhost:5173");
}

TEST_F(ReadTest, SelectsLines) {
  const std::string id = RunToEnd(R"(printf 'one\nError two\nthree\nerror four\nfive')");
  EXPECT_EQ(PtyctlOk({"read", id, "--tail", "2"}), "error four\nfive");
  EXPECT_EQ(PtyctlOk({"read", id, "--offset", "1", "--limit", "2"}), "Error two\nthree");
  EXPECT_EQ(PtyctlOk({"read", id, "--grep", "^error"}), "error four");
  EXPECT_EQ(PtyctlOk({"read", id, "-i", "-n", "--grep", "^error"}), "2:Error two\n4:error four");
  EXPECT_EQ(PtyctlOk({"read", id, "--grep", "o", "--tail", "2", "--limit", "1"}), "Error two");
  EXPECT_EQ(PtyctlJson({"read", id, "--limit", "2"})["omittedLines"], 3);
}

TEST_F(ReadTest, LineNumbersHoldAsTheRingWrapsAndTheGapIsTold) {
  const std::string id = RunToEnd("seq 1 400000");
  const Finished read = Ptyctl({"read", id, "-n", "--offset", "399997", "--limit", "2"});
  EXPECT_EQ(read.out, "399998:399998\n399999:399999\n");
  EXPECT_CONTAINS(read.err, "gap: ");
  const Json text = PtyctlJson({"read", id, "--limit", "2"});
  EXPECT_EQ(text["gaps"][0]["to"], StatusOf(id)["firstCursor"]);
  EXPECT_EQ(text["lines"][1]["text"], text["lines"][1]["number"].Dump());
  EXPECT_EQ(text["totalLines"], 400000);
}

TEST_F(ReadTest, TheCountOfLinesDoesNotDependOnWhereReadingStarts) {
  for (const std::string output : {R"(one\nprompt> )", R"(one\ntwo\n)", R"(one\ntwo\n\033[0m)"}) {
    const std::string id = RunToEnd("printf '" + output + "'");
    const Json whole = PtyctlJson({"read", id});
    EXPECT_EQ(whole["totalLines"], 2);
    EXPECT_EQ(PtyctlJson({"read", id, "--since", whole["cursor"].Dump()})["totalLines"], 2);
  }
}

TEST_F(ReadTest, RefusesWhatMakesNoSense) {
  const std::string id = RunToEnd("echo hi");
  const std::pair<Args, std::string> cases[] = {
      {{"read", id, "--grep", "(a"}, "invalid pattern"},
      {{"wait", id, "--for", R"((a)\1)"}, "invalid pattern"},
      {{"wait", id, "--for", ""}, "empty"},
      {{"read", id, "--raw", "--tail", "1"}, "--raw"},
      {{"read", id, "--since", "1000"}, "cursor"},
      {{"screen", "nothing"}, "not found"},
      {{"attach", id}, "needs a terminal"}};
  for (const auto& [args, reason] : cases) {
    const Finished refused = Ptyctl(args);
    EXPECT_EQ(refused.status, 125) << reason;
    EXPECT_CONTAINS(refused.err, reason);
  }
}

TEST_F(WaitTest, MatchesAPromptThatComesInTwoReads) {
  const std::string id = Spawn("stty -echo; printf 'Pro'; read go; printf 'ceed? '; read go");
  Await(id, {"--for", "Pro"});
  Process waiter(PtyctlCommand({"wait", id, "-i", "--for", R"(^proceed\? $)"}));
  EXPECT_EQ(Ptyctl({"wait", id, "--for", "Proceed", "--timeout", "50ms"}).status, 124);
  PtyctlOk({"keys", id, "Enter"});
  EXPECT_EQ(waiter.Wait().status, 0);
}

TEST_F(WaitTest, FromAWritesCursorSeesItsAnswerAndNoEarlierOne) {
  const std::string id = SpawnReady(R"(echo READY; while read n; do echo "got $n"; done)");
  for (int round = 0; round < 20; ++round) {
    const Json written = PtyctlJson({"write", "--enter", id, std::to_string(round)});
    const Json found =
        Await(id, {"--since", written["startCursor"].Dump(), "--for", R"(got \d+\n)"});
    ASSERT_EQ(found["match"], "got " + std::to_string(round) + "\n");
  }
}

TEST_F(WaitTest, ForInputEndsOnlyOnceTheLastInputIsDealtWith) {
  const std::string id = Spawn(R"(while read n; do seq 30000 | tail -n 1; echo "done $n"; done)");
  for (int round = 0; round < 20; ++round) {
    PtyctlOk({"write", "--enter", id, std::to_string(round)});
    const Json result = Await(id, {"--input"});
    ASSERT_EQ(result["reason"], "input");
    ASSERT_EQ(result["lines"].items().back()["text"], "done " + std::to_string(round));
  }
  EXPECT_EQ(Ptyctl({"wait", Spawn("sleep 1000"), "--input", "--timeout", "200ms"}).status, 124);
}

TEST_F(WaitTest, IdleNeedsQuiet) {
  EXPECT_EQ(Await(Spawn("sleep 1000"), {"--idle", "50ms"})["reason"], "idle");
  const std::string chatty = Spawn("while sleep 0.01; do echo more; done");
  EXPECT_EQ(Ptyctl({"wait", chatty, "--idle", "1min", "--timeout", "100ms"}).status, 124);
}

TEST_F(WaitTest, SaysWhenTheSessionEndsFirst) {
  const std::string id = Spawn("printf 'last words'");
  for (const Args& condition : {Args{"--for", "never"}, Args{"--idle", "1min"}, Args{"--input"}}) {
    Args args = {"wait", id};
    args.insert(args.end(), condition.begin(), condition.end());
    EXPECT_EQ(Ptyctl(args).status, 1) << condition[0];
  }
  EXPECT_EQ(Await(id, {"--for", "words$"})["reason"], "pattern");
}

TEST_F(WaitTest, GoesOnAcrossARestart) {
  const std::string id = SpawnReady("echo READY; read go; echo after; read go");
  Process waiter(PtyctlCommand({"wait", id, "--for", "after"}));
  Process follower(PtyctlCommand({"read", id, "--follow", "--limit", "3"}));
  follower.Expect("READY");
  daemon().Restart();
  PtyctlOk({"write", "--enter", id, "go"});
  EXPECT_EQ(waiter.Wait().status, 0);
  EXPECT_EQ(follower.Wait().out, "READY\ngo\nafter\n");
}

}  // namespace
}  // namespace ptyd::test
