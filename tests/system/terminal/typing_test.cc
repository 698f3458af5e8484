#include <csignal>

#include "tests/system/terminal/fixture.h"

namespace ptyd::test {
namespace {

using TypingTest = TerminalTest;
using StatusTest = TerminalTest;

TEST_F(TypingTest, KeysAndPastesFollowTheProgramsModes) {
  const std::pair<std::string, std::string> cases[] = {
      {"", "^[[A^[[15~^[x^Ca^Mb"}, {R"(\033[?1h\033[?2004h)", "^[OA^[[15~^[x^C^[[200~a^Mb^[[201~"}};
  for (const auto& [modes, expected] : cases) {
    const std::string id = SpawnReady("printf '" + modes + "'; " + kShowInput);
    PtyctlOk({"keys", id, "Up", "F5", "M-x", "C-c"});
    PtyctlOk({"write", "--paste", id, "a\nb"});
    EXPECT_EQ(InputSeenBy(id), expected);
  }
}

TEST_F(TypingTest, AnUnknownKeySendsNothing) {
  const std::string id = SpawnReady(kShowInput);
  const Finished refused = Ptyctl({"keys", id, "a", "Entr"});
  EXPECT_EQ(refused.status, 125);
  EXPECT_CONTAINS(refused.err, "Entr");
  EXPECT_EQ(InputSeenBy(id), "");
}

TEST_F(TypingTest, AClickNeedsAProgramThatAskedAndAPlaceOnTheScreen) {
  const std::string deaf = SpawnReady(kShowInput);
  EXPECT_CONTAINS(Ptyctl({"keys", deaf, "a", "Click@1,1"}).err, "has not asked for the mouse");
  EXPECT_EQ(InputSeenBy(deaf), "");

  const std::string id = SpawnReady(R"(printf '\033[?1000;1006h'; )" + kShowInput);
  EXPECT_CONTAINS(Ptyctl({"keys", id, "a", "Click@41,1"}).err, "outside the screen's 40 rows");
  PtyctlOk({"keys", id, "Click@40,120"});
  EXPECT_EQ(InputSeenBy(id), "^[[<0;120;40M^[[<0;120;40m");
}

TEST_F(TypingTest, EnterIsACarriageReturnInAWriteOfItsOwn) {
  const std::string id = SpawnReady(R"(exec python3 -c '
import os, tty
tty.setraw(0)
print("READY", flush=True)
print([os.read(0, 100), os.read(0, 100)])')");
  PtyctlOk({"write", "--enter", id, "some text"});
  EXPECT_EQ(Await(id, {"--for", R"(\[.*\])"})["match"], R"([b'some text', b'\r'])");
}

TEST_F(StatusTest, TellsWhatAShellIsDoing) {
  const std::string id = Spawn("exec bash --norc");
  Await(id, {"--input"});
  Json activity = StatusOf(id)["activity"];
  EXPECT_EQ(activity["foregroundProgram"], "bash");
  EXPECT_EQ(activity["busy"], false);
  EXPECT_EQ(activity["passwordPrompt"], false);

  PtyctlOk({"write", "--enter", id, "sleep 1000"});
  ASSERT_TRUE(Eventually([&] {
    activity = StatusOf(id)["activity"];
    return activity["foregroundProgram"] == "sleep" && activity["waitingForInput"] == "no";
  }));
  EXPECT_EQ(activity["busy"], true);
  EXPECT_CONTAINS(PtyctlOk({"list"}), "running, busy");

  PtyctlOk({"keys", id, "C-c"});
  PtyctlOk({"write", "--enter", id, "python3 -c 'import getpass; getpass.getpass()'"});
  Await(id, {"--for", "^Password: $"});
  EXPECT_EQ(StatusOf(id)["activity"]["passwordPrompt"], true);
  EXPECT_CONTAINS(PtyctlOk({"status", id}), "at a password prompt");
}

TEST_F(StatusTest, NoControlCharacterOfASessionReachesTheViewer) {
  const std::string id = SpawnReady(
      "printf '\\033]2;a\\302\\233b\\a\\033]0;x\\302\\2332Jy\\a'; echo READY; "
      "printf 'e\\033[2Jf' >/proc/$$/comm; read go # \033[2J\a",
      {"--title", "t\033]0;evil\a\u009b2J"});
  for (const Args& args : {Args{"list"}, Args{"status", id}}) {
    const std::string piped = PtyctlOk(args);
    EXPECT_CONTAINS(piped, "evil");
    EXPECT_EQ(piped.find_first_of("\033\a\x9b"), std::string::npos) << Printable(piped);
    Command on_terminal = PtyctlCommand(args);
    on_terminal.terminal = {.cols = 300};
    const std::string coloured = OutputOf(on_terminal);
    EXPECT_CONTAINS(coloured, "\033[32mrunning");
    for (const char* harm : {"\033]", "\033[2J", "\a", "\x9b"}) EXPECT_LACKS(coloured, harm);
  }
  EXPECT_EQ(PtyctlJson({"screen", id})["title"], "x2Jy");
}

class SecretTest : public TerminalTest {
 protected:
  // It shows the answer in capitals, so that there is something which a search must find.
  std::string SpawnPrompt() {
    std::string id = Spawn(R"(stty -echo; printf 'Password: '; read -r answer; stty echo
                              echo "$answer" | tr a-z A-Z; read go)");
    Await(id, {"--for", "Password: "});
    return id;
  }

  Command Asking(const std::string& id) {
    Command command = PtyctlCommand({"write", "--secret", id});
    command.terminal = TerminalSize{};
    return command;
  }
};

TEST_F(SecretTest, IsDeliveredButShownStoredAndLoggedNowhere) {
  UsePolicy(R"(version = 1
               [profiles.default]
               default_for = ["*"]
               recording = { max_size = "1M" })");
  const std::string id = SpawnPrompt();
  Process person(Asking(id));
  person.Expect("Secret for sh in " + id + ": ");
  person.Write("swordfish\r");
  EXPECT_EQ(person.Wait().status, 0);
  EXPECT_LACKS(person.out(), "swordfish");
  Await(id, {"--for", "SWORDFISH"});
  PtyctlOk({"stop", id});

  const std::string fds = "/proc/" + std::to_string(daemon().pid()) + "/fd";
  const std::pair<std::string, std::string> places[] = {
      {RawOutput(id), "SWORDFISH"},
      {PtyctlOk({"screen", id}), "SWORDFISH"},
      {PtyctlOk({"export", id}), "SWORDFISH"},
      {Shell("find " + fds + " -lname '/memfd:*' -exec cat {} +").out, "SWORDFISH"},
      {Shell("find /var/lib/ptyd /run/ptyd -type f -exec cat {} +").out, "SWORDFISH"},
      {Shell("journalctl --sync; journalctl --all --output=export").out, id}};
  for (const auto& [content, sign_of_life] : places) {
    EXPECT_TRUE(Contains(content, sign_of_life)) << Printable(content);
    EXPECT_FALSE(Contains(content, "swordfish")) << Printable(content);
  }
}

TEST_F(SecretTest, CanComeFromAPipe) {
  const std::string id = SpawnPrompt();
  EXPECT_EQ(Execute(PtyctlCommand({"write", "--secret", id}), "tuna\nmore\n").status, 0);
  Await(id, {"--for", "TUNA\n"});
  EXPECT_EQ(PtyctlOk({"read", id}), "Password: TUNA");
}

TEST_F(SecretTest, IsRefusedWhereItWouldBeEchoed) {
  const std::string id = SpawnReady("echo READY; cat");
  for (const Args& args :
       {Args{"write", "--secret", id}, Args{"write", "--secret", "--force", id}}) {
    const Finished refused = Execute(PtyctlCommand(args), "swordfish\n");
    EXPECT_EQ(refused.status, 125);
    EXPECT_CONTAINS(refused.err, "echo");
  }
  EXPECT_EQ(Ptyctl({"write", "--secret", id, "swordfish"}).status, 125);
  PtyctlOk({"write", id, "<end>"});
  EXPECT_EQ(AwaitOutput(id, "<end>"), "READY\r\n");
}

TEST_F(SecretTest, IsNotSentIfThePromptHasGoneMeanwhile) {
  const std::string id = SpawnPrompt();
  Process person(Asking(id));
  person.Expect("Secret for");
  PtyctlOk({"write", "--enter", id, "other"});
  Await(id, {"--for", "OTHER"});
  person.Write("swordfish\r");
  EXPECT_EQ(person.Wait().status, 125);
  EXPECT_LACKS(RawOutput(id), "swordfish");
}

TEST_F(SecretTest, AnInterruptBringsTheEchoBack) {
  Process person(Asking(SpawnPrompt()));
  person.Expect("Secret for");
  person.Write("\003");
  EXPECT_EQ(person.Wait().signal, SIGINT);
  EXPECT_NE(person.TerminalModes().c_lflag & ECHO, 0U);
}

}  // namespace
}  // namespace ptyd::test
