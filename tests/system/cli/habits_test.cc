// What people bring from other tools: aliases, short ids, several IDs at once, and slips.

#include "absl/strings/str_split.h"
#include "tests/support/system_test.h"

namespace ptyd::test {
namespace {

class HabitsTest : public SystemTest {
 protected:
  std::string Refusal(const Args& args, const std::string& user = "alice") {
    const Finished refused = Ptyctl(args, user);
    EXPECT_EQ(refused.status, 125) << refused;
    return refused.err;
  }
};

TEST_F(HabitsTest, AliasesAndTheStartOfAnIdWork) {
  const std::string id = Spawn("echo hello; exec sleep 1000");
  AwaitOutput(id, "hello");
  EXPECT_CONTAINS(PtyctlOk({"ls"}), id);
  EXPECT_EQ(PtyctlOk({"logs", id.substr(0, 8)}), "hello");
  EXPECT_CONTAINS(Refusal({"kill", id, "HUP"}), "use `ptyctl signal ID HUP`");
  EXPECT_CONTAINS(Refusal({"kill", id.substr(4)}), "did you mean " + id + "?");
  EXPECT_EQ(StatusOf(id)["state"], "running");
  EXPECT_EQ(PtyctlJson({"kill", id.substr(0, 8)})["result"], "stopped");
  EXPECT_EQ(PtyctlOk({"help", "run"}), PtyctlOk({"run", "--help"}));
  EXPECT_EQ(PtyctlOk({"help", "sandbox", "ls"}), PtyctlOk({"sandbox", "list", "--help"}));
}

TEST_F(HabitsTest, ASlipGetsASuggestion) {
  Spawn("exec sleep 1000", {"--name", "build"});
  EXPECT_CONTAINS(Refusal({"stauts"}), "did you mean status?");
  EXPECT_CONTAINS(Refusal({"help", "policy", "chekc"}), "did you mean check?");
  EXPECT_CONTAINS(Refusal({"read", "--folow", "build"}), "did you mean --follow?");
  for (const char* command : {"read", "stop", "rm"})
    EXPECT_CONTAINS(Refusal({command, "biuld"}), "not found: biuld; did you mean build?");
  EXPECT_LACKS(Refusal({"read", "biuld"}, "bob"), "build");
}

TEST_F(HabitsTest, ProfilesAreCompletedAndAnAliasTakesSessions) {
  Spawn("exec sleep 1000", {"--name", "build"});
  EXPECT_EQ(PtyctlOk({"complete", "--", "run", "--profile", "ag"}), "agent\tprofile");
  EXPECT_EQ(PtyctlOk({"complete", "--", "logs", "bu"}), "build\tsh");
  EXPECT_CONTAINS(PtyctlOk({"complete", "--", "help", "ru"}), "run\t");
}

TEST_F(HabitsTest, AnAmbiguousNameListsTheCandidatesAndNothingIsDone) {
  const std::string mine = Spawn("exec sleep 1000", {"--name", "mine"});
  const std::string annas = Spawn("exec sleep 1000", {"--name", "web", "--owner", "anna"});
  const std::string bens = Spawn("exec sleep 1000", {"--name", "web", "--owner", "ben"});
  for (const char* command : {"stop", "rm", "wait"}) {
    const std::string said = Refusal({command, "mine", "web"});
    EXPECT_CONTAINS(said, annas + "  uid ");
    EXPECT_CONTAINS(said, bens + "  uid ");
  }
  EXPECT_EQ(StatusOf(mine)["state"], "running");
}

TEST_F(HabitsTest, AnotherUsersNameCountsOnlyWithAllUsers) {
  const std::string alices = Spawn("exec sleep 1000", {"--name", "web"});
  EXPECT_EQ(PtyctlJson({"--all-users", "status", "web"}, "root")["id"], alices);
  EXPECT_CONTAINS(Refusal({"stop", "web"}, "root"), "not found");
  EXPECT_LACKS(Refusal({"--all-users", "status", "web"}, "bob"), alices);
  const std::string bobs = Spawn("exec sleep 1000", {"--name", "web"}, "bob");
  const std::string said = Refusal({"--all-users", "stop", "web"}, "root");
  EXPECT_CONTAINS(said, alices);
  EXPECT_CONTAINS(said, bobs);
  EXPECT_EQ(PtyctlJson({"--all-users", "status", "web"}, "bob")["id"], bobs);
}

TEST_F(HabitsTest, SeveralAreStoppedAtOnce) {
  // Each ends cleanly only if the other gets its TERM before KILL comes.
  const std::string script =
      "trap 'touch $0; until [ -e $1 ]; do sleep 0.01; done; exit 0' TERM; echo ready; read _";
  const std::string base = PtyctlOk({"run", "--", "mktemp", "-d"});
  const std::string a = PtyctlOk({"spawn", "--", "sh", "-c", script, base + "/a", base + "/b"});
  const std::string b = PtyctlOk({"spawn", "--", "sh", "-c", script, base + "/b", base + "/a"});
  AwaitOutput(a, "ready");
  AwaitOutput(b, "ready");
  const Finished stopped = Ptyctl({"--json", "stop", a, "ghost", b});
  EXPECT_EQ(stopped.status, 125);
  EXPECT_CONTAINS(stopped.err, "ghost: PTY session not found");
  const Args lines = absl::StrSplit(stopped.out, '\n', absl::SkipEmpty());
  ASSERT_EQ(lines.size(), 2);
  for (const std::string& line : lines) EXPECT_EQ(Json::Parse(line)["exitCode"], 0);
}

TEST_F(HabitsTest, WaitTakesSeveralAcrossARestart) {
  const std::string first = Spawn("read status; exit $status", {"--name", "first"});
  const std::string second = Spawn("read status; exit $status", {"--name", "second"});
  Process any(PtyctlCommand({"wait", "--any", "first", "second"}));
  Process all(PtyctlCommand({"wait", "first", "second"}));
  const Finished early = Ptyctl({"wait", "--timeout", "10ms", "first", "second"});
  EXPECT_EQ(early.status, 124);
  EXPECT_CONTAINS(early.err, "still running: first, second");
  PtyctlOk({"write", "--enter", second, "3"});
  EXPECT_EQ(any.Wait().status, 3);
  EXPECT_EQ(any.out(), second + "\n");
  daemon().Restart();
  PtyctlOk({"write", "--enter", first, "0"});
  EXPECT_EQ(all.Wait().status, 3);
  EXPECT_CONTAINS(all.err(), "second: exit-code 3");
  EXPECT_EQ(Ptyctl({"wait", "--any", "first", "second"}).out, second + "\n");
  EXPECT_CONTAINS(Refusal({"wait", "--for", "x", "first", "second"}), "one ID");
}

TEST_F(HabitsTest, RemovingTheFinishedLeavesTheLive) {
  AwaitEnd(Spawn("true"));
  AwaitEnd(Spawn("false"));
  const std::string live = Spawn("exec sleep 1000");
  EXPECT_CONTAINS(Refusal({"rm"}), "ID is missing");
  EXPECT_CONTAINS(Refusal({"rm", "--finished", live}), "takes no ID");
  PtyctlOk({"rm", "--finished"});
  const Json left = PtyctlJson({"list"});
  ASSERT_EQ(left.size(), 1);
  EXPECT_EQ(left[0]["id"], live);
}

}  // namespace
}  // namespace ptyd::test
