// What ptyctl tells a person about a sandbox.

#include <string>

#include "tests/system/sandbox/fixture.h"

namespace ptyd::test {
namespace {

class SandboxCommandsTest : public SharedSandboxTest {
 protected:
  void SetUp() override {
    UseShared(
        "sandbox.project = 'repository'\nsandbox.protected = ['.envrc']\n"
        "sandbox.unlisted = 'ask'\nsandbox.denied_hosts = ['never.test']\n");
    OutputOf({.argv = {"git", "init", "--quiet", work_.path()}, .user = "alice"});
  }

  Command OnTerminal(const Args& args) {
    Command command = PtyctlCommand(args);
    command.terminal.emplace();
    return command;
  }
};
INSTANTIATE_TEST_SUITE_P(, SandboxCommandsTest, testing::Values(Mode::kSystem),
                         testing::PrintToStringParamName());

TEST_P(SandboxCommandsTest, RunSaysNothingOfASandboxThatDidNothing) {
  EXPECT_EQ(RunIn("box", "touch file").err, "");
}

TEST_P(SandboxCommandsTest, FlaggedFilesAreNamedAtTheEndAndStayText) {
  const std::string plant = R"sh(d=$(printf 'a\nb\033[2J'); git init -q "$d"; echo >.envrc;
                                 echo true >"$d/.git/hooks/pre-commit")sh";
  const Finished own = Ptyctl(
      {"run", "--profile", "shared", "--cwd", work_.path(), "--", "sh", "-ec", plant + "; exit 3"});
  EXPECT_EQ(own.status, 3);
  EXPECT_CONTAINS(own.err, "ptyctl: flagged: " + work_.path() + "/.envrc ");
  EXPECT_CONTAINS(own.err, work_.path() + R"(/a\x0ab\x1b[2J/.git)");
  EXPECT_LACKS(own.err, "\033");
}

TEST_P(SandboxCommandsTest, StatusAndAttachNameFlaggedFilesToo) {
  const std::string id = StartIn("box", "echo >.envrc; echo READY; read line");
  const std::string file = work_.path() + "/.envrc";
  EXPECT_EQ(PtyctlJson({"sandbox", "status", "box"})["flagged"][0]["path"], file);
  EXPECT_CONTAINS(PtyctlOk({"sandbox", "status", "box"}), " " + file + " appeared");
  Process person(OnTerminal({"attach", id}));
  person.Expect("READY");
  person.Write("\r");
  person.Expect("ptyctl: flagged: " + file);
  EXPECT_EQ(person.Wait().status, 0);
}

TEST_P(SandboxCommandsTest, AnAttachedPersonHearsOfARequestAndSeesItWhenLeaving) {
  const std::string id = StartIn("box", "echo READY; read line; curl -s http://asked.test; cat");
  Process person(OnTerminal({"attach", id}));
  EXPECT_LACKS(person.Expect("READY"), "\a");
  person.Write("\r");
  person.Expect("\a");
  const Json request = PtyctlJson({"sandbox", "requests"})[0];
  EXPECT_EQ(request["sandbox"], "box");
  EXPECT_EQ(request["host"], "asked.test");

  Process latecomer(OnTerminal({"attach", id}));
  latecomer.Expect("\a");
  person.Write(
      "\x1d"
      "d");
  person.Expect("has had no answer. To allow it: ptyctl sandbox allow box asked.test:80");
}

TEST_P(SandboxCommandsTest, RunAndTheLogSayWhichHostWasRefused) {
  OutputIn("box", "true");
  Process follower(PtyctlCommand({"sandbox", "log", "--follow", "box"}));
  PtyctlOk({"sandbox", "deny", "box", "asked.test"});
  const std::string report = RunIn("box", "curl -s asked.test; curl -s never.test").err;
  EXPECT_CONTAINS(report, "To allow it: ptyctl sandbox allow box asked.test");
  EXPECT_CONTAINS(report, "ptyctl: the sandbox refused never.test");
  EXPECT_LACKS(report, "allow box never.test");
  EXPECT_EQ(RunIn("box", "true").err, "");

  const std::string denied = PtyctlOk({"sandbox", "log", "--denied", "box"});
  EXPECT_CONTAINS(denied, "denied_hosts:never.test");
  EXPECT_LACKS(denied, "rejected");
  follower.Expect("rejected");
  follower.Expect("never.test");
  PtyctlOk({"sandbox", "rm", "box"});
  EXPECT_EQ(follower.Wait().status, 0);
}

TEST_P(SandboxCommandsTest, ExplainNeedsNoCommandToJudgeAHost) {
  UseShared("programs = ['/usr/bin/make']\nenvironment = []\nsandbox.hosts = ['*.example.org']\n");
  const auto explain = [&](const std::string& host) {
    return Ptyctl({"policy", "explain", "--profile", "shared", "--reach", host});
  };
  EXPECT_EQ(explain("www.example.org").status, 0);
  const Finished refused = explain("www.example.org:22");
  EXPECT_EQ(refused.status, 1);
  EXPECT_CONTAINS(refused.out, "www.example.org:22 is denied");
}

TEST_P(SandboxCommandsTest, InsideNeitherAVariableNorANameIsNeeded) {
  const std::string checked = OutputIn("box", "env -i /usr/bin/ptyctl --user check");
  EXPECT_CONTAINS(checked, ", ready");
  EXPECT_CONTAINS(checked, "inside " + Sandboxes()[0]["id"].text());
  EXPECT_EQ(Json::Parse(OutputIn("box", "ptyctl --json sandbox status"))["project"], work_.path());
  EXPECT_CONTAINS(RunIn("box", "ptyctl --socket /run/ptyd/ptyd.sock list").out,
                  "This is a sandbox");
}

TEST_P(SandboxCommandsTest, NamesAreCompletedAndMistakesNamed) {
  OutputIn("box", "true");
  EXPECT_EQ(PtyctlOk({"complete", "--", "sandbox", "rm", "b"}), "box\t" + work_.path());
  EXPECT_EQ(PtyctlOk({"complete", "--", "run", "--sandbox", ""}), "box\t" + work_.path());
  const std::pair<Args, const char*> mistakes[] = {
      {{"sandbox", "status"}, "ptyctl sandbox list"},
      {{"sandbox", "status", "other"}, "other"},
      {{"sandbox", "publish", "box", "80:70000"}, "\"70000\" is not a port"},
      {{"sandbox", "publish", "box", "8000"}, "publish"},
      {{"sandbox", "allow", "box", "never.test"}, "never.test"},
      {{"run", "--sandbox", "", "true"}, "--sandbox: must not be empty"},
      {{"policy", "explain"}, "COMMAND is missing"}};
  for (const auto& [args, words] : mistakes) {
    const Finished finished = Ptyctl(args);
    EXPECT_EQ(finished.status, 125) << finished;
    EXPECT_CONTAINS(finished.err, words);
  }
}

}  // namespace
}  // namespace ptyd::test
