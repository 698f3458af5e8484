// Choosing, making, naming and leaving a session.

#include "tests/system/terminal/fixture.h"
#include "tests/system/terminal/person.h"

namespace ptyd::test {
namespace {

class JoiningTest : public TerminalTest {
 protected:
  void SetUp() override { daemon(); }

  std::string ComplaintOf(const Args& args) {
    const Finished finished = Ptyctl(args);
    EXPECT_EQ(finished.status, 125) << finished;
    return finished.err;
  }

  // In a new shell of that name, which has shown its prompt.
  void StartShell(const std::string& name, Args options = {}) {
    options.insert(options.end(), {"--name", name, "--env", "PATH"});
    SpawnReady("echo READY; exec sh", options);
  }

  void AttachFrom(const std::string& shell, const std::string& target) {
    PtyctlOk({"write", "--enter", shell, "ptyctl attach " + target + "; echo status $?"});
  }

  void AwaitAttached(const std::string& id) {
    ASSERT_TRUE(Eventually([&] { return StatusOf(id)["viewers"] == 1; }));
  }
};

TEST_F(JoiningTest, WithNoIdItTakesTheOnlySessionOrAsks) {
  RunToEnd("true");
  Person("attach").Await("there is no session to attach to");
  SpawnReady("echo first; " + kShowInput);
  Person("attach").Await("first\nREADY");
  SpawnReady("echo second; " + kShowInput, {"--name", "other"});
  for (const std::string answer : {"2", "other"}) {
    const Person person("attach");
    EXPECT_CONTAINS(person.Await("Attach to which? [1-2]"), "other");
    person.Type(answer + "\r");
    person.Await("second\nREADY");
  }
  const Person undecided("attach");
  undecided.Await("Attach to which?");
  undecided.Type("\r");
  undecided.Await("left with 125.");
}

TEST_F(JoiningTest, CreateTakesOptionsAndACommand) {
  const Person person(
      "attach --create job --cwd /usr --env A=1 -- sh -c 'echo $A in $PWD; read go; exit 4'");
  person.Await("1 in /usr");
  Person("attach --create job -- false").Await("1 in /usr");
  person.Type("\r");
  person.ExpectRestored(4);
  EXPECT_CONTAINS(ComplaintOf({"attach", "job", "--cwd", "/"}), "--cwd is for a new session");
  EXPECT_CONTAINS(ComplaintOf({"attach", "job", "--", "vim"}), "needs --create");
  EXPECT_CONTAINS(ComplaintOf({"attach", "--create"}), "needs a name");
}

TEST_F(JoiningTest, StatusSaysWhoIsAttachedAndDetachSendsThemAway) {
  const std::string id = SpawnReady(kSetModes + kShowInput);
  const Person first("attach --read-only " + id);
  first.Await("READY");
  const std::string terminal = first.Format("#{pane_tty}").substr(std::string("/dev/").size());
  EXPECT_CONTAINS(PtyctlOk({"status", id}), "alice on " + terminal + ", read-only, since 20");
  EXPECT_EQ(StatusOf(id)["attached"][0]["terminal"], terminal);

  const Person second("attach --detach-others " + id);
  first.ExpectRestored(0);
  EXPECT_CONTAINS(first.Screen(), "detached from " + id + " by another client");
  second.Await("READY");
  EXPECT_EQ(StatusOf(id)["attached"].size(), 1U);
  EXPECT_EQ(Ptyctl({"detach", id}, "bob").status, 125);
  daemon().Restart();
  AwaitAttached(id);
  EXPECT_EQ(PtyctlJson({"detach", id})["viewers"], 0);
  second.ExpectRestored(0);
  EXPECT_EQ(StatusOf(id)["state"], "running");
}

TEST_F(JoiningTest, ARunThatIsDetachedWhileItsTerminalStallsLeavesItsCommandRunning) {
  Command command = PtyctlCommand({"run", "--name", "job", "--", "sh", "-c",
                                   "echo READY; seq -f %0100g 40000; echo END; exec cat"});
  command.terminal = TerminalSize{};
  Process run(command);
  run.Expect("READY");
  ASSERT_TRUE(Eventually([&] { return StatusOf("job")["cursor"].number() > 1e6; }));
  PtyctlOk({"detach", "job"});
  Await("job", {"--for", "END"});
  EXPECT_EQ(run.Wait().status, 0);
  EXPECT_EQ(StatusOf("job")["state"], "running");
}

TEST_F(JoiningTest, TheKeysDetachInKittysProtocolButNotInAPaste) {
  const std::string id = SpawnReady(kSetModes + kShowInput);
  const Person person("attach " + id);
  person.Await("READY");
  person.Paste("\035d");
  person.Await("^[[200~^]d^[[201~");
  person.Run({"send-keys", "Escape"});
  person.Await("201~^[");
  person.Type("\033[93;1");
  person.Type("33u\033[93;133:3ud");
  person.ExpectRestored(0);
  EXPECT_EQ(InputSeenBy(id), "^[[200~^]d^[[201~^[");
}

TEST_F(JoiningTest, TheKeysComeFromTheOptionOrElseTheVariable) {
  const std::string id = SpawnReady(kShowInput);
  const auto expect_detach = [&](const Args& args, const std::string& keys) {
    Command command = PtyctlCommand(args);
    command.terminal = TerminalSize{};
    command.env.emplace_back("PTYD_DETACH_KEY=C-b d");
    Process attach(command);
    attach.Expect("READY");
    attach.Write(keys);
    attach.Expect("detached from");
  };
  expect_detach({"attach", id}, "\035d\002d");
  expect_detach({"attach", "--detach-key", "F12", id}, "\002d\033[24~");
  expect_detach({"run", "--", "sh", "-c", kShowInput}, "\002d");
  EXPECT_EQ(InputSeenBy(id), "^]d^Bd");
  EXPECT_CONTAINS(ComplaintOf({"attach", "--detach-key", "C-nothing", id}), "there is no key");
}

TEST_F(JoiningTest, ALoopOfAnyLengthIsRefused) {
  StartShell("a");
  StartShell("b");
  // It cannot tell that it is in a session.
  StartShell("c", {"--clean-env"});
  AttachFrom("a", "b");
  AwaitAttached("b");
  AttachFrom("b", "a");
  Await("b", {"--since", "0", "--for", "would make a loop"});
  Await("b", {"--since", "0", "--for", "status 125"});
  AttachFrom("b", "c");
  AwaitAttached("c");
  AttachFrom("c", "a");
  Await("c", {"--since", "0", "--for", "already shown in a"});
  EXPECT_TRUE(Eventually([&] { return StatusOf("a")["viewers"] == 0; }));
  EXPECT_LT(StatusOf("a")["cursor"].number(), 10'000);
}

class RenameTest : public ModeTest {};

TEST_P(RenameTest, TheNewNameReplacesTheOldAndLasts) {
  const std::string id = Spawn("exec cat", {"--name", "old"});
  const std::string taken = Spawn("exec cat", {"--name", "new"});
  EXPECT_CONTAINS(Ptyctl({"rename", "old", "new"}).err, "the name new is taken by " + taken);
  for (const std::string& bad :
       {std::string(), taken, std::string("a\nb"), std::string("\xff"), std::string(129, 'x')}) {
    EXPECT_EQ(Ptyctl({"rename", "old", bad}).status, 125) << bad;
  }
  // The session that gives its name up is the younger one.
  PtyctlOk({"stop", taken});
  EXPECT_EQ(PtyctlJson({"rename", "old", "new"})["name"], "new");
  if (mode() != Mode::kDirect) daemon().Crash();
  EXPECT_EQ(StatusOf("new")["id"], id);
  EXPECT_CONTAINS(Ptyctl({"spawn", "--name", "new", "--", "true"}).err, "is taken by " + id);
  EXPECT_EQ(Ptyctl({"status", "old"}).status, 125);
  PtyctlOk({"stop", id});
  EXPECT_EQ(StatusOf("new")["id"], id);
}

INSTANTIATE_TEST_SUITE_P(, RenameTest, AllModes(), testing::PrintToStringParamName());

}  // namespace
}  // namespace ptyd::test
