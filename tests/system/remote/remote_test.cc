#include <csignal>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tests/support/system_test.h"
#include "tests/system/remote/ssh_setup.h"

namespace ptyd::test {
namespace {

// alice is at the keyboard. To her, bob's account on the guest's own sshd is the host "far".
constexpr char kSshConfig[] = R"(
Host near
  User alice
Host far jumped
  User bob
Host jumped
  ProxyJump near
Host stranger
  User carol
Host down
  Port 1
Host *
  HostName 127.0.0.1
  StrictHostKeyChecking accept-new
  PasswordAuthentication no
  RequestTTY force
)";

pid_t OnlyChildOf(pid_t parent) {
  const Args pgrep = {"pgrep", "--parent", std::to_string(parent)};
  return std::stoi(OutputOf({.argv = pgrep}));
}

// Whatever ssh processes `client` has at the moment.
void DropLink(const Process& client) {
  const std::string children =
      OutputOf({.argv = {"pgrep", "--parent", std::to_string(client.pid())}});
  for (const absl::string_view pid : absl::StrSplit(children, '\n')) {
    kill(std::stoi(std::string(pid)), SIGKILL);
  }
}

// 0 if there is none.
pid_t NewestBridge() {
  return std::stoi("0" + Shell("pgrep --newest --uid bob --exact ptyctl").out);
}

std::string Numbers(int count) {
  std::string lines;
  for (int i = 1; i <= count; ++i) absl::StrAppend(&lines, i, "\n");
  return lines;
}

// The text of the result, from `ptyctl mcp`.
std::string CallTool(Process& server, const std::string& name, const std::string& arguments) {
  server.Write(absl::StrCat(R"({"jsonrpc":"2.0","id":")", name,
                            R"(","method":"tools/call","params":{"name":")", name,
                            R"(","arguments":)", arguments, "}}\n"));
  return Json::Parse(server.ReadLine())["result"]["content"][0]["text"].text();
}

class RemoteTest : public SystemTest {
 protected:
  static void SetUpTestSuite() { SetUpSsh(kSshConfig); }

  Command On(const std::string& host, const Args& args) {
    daemon();
    Command command{.argv = {"ptyctl", "-H", host}, .user = "alice"};
    command.argv.insert(command.argv.end(), args.begin(), args.end());
    return command;
  }

  std::string Complaint(const std::string& host, const Args& args = {"check"}) {
    const Finished finished = Execute(On(host, args));
    EXPECT_EQ(finished.status, 125) << finished;
    return finished.err;
  }
};

TEST_F(RemoteTest, TheCommandGetsTheRemoteLoginsSurroundings) {
  const ScopedFile chatty(LookUp("bob").home + "/.bashrc", "echo Welcome; umask 027", "bob");
  Command run = On(
      "far", {"run", "--env", "GIVEN=yes", "--", "sh", "-c",
              "echo $USER $PWD $(umask) $TERM $GIVEN ${LOCAL-unset} \"$0\"; exit 5", "a 'b' $c"});
  run.env = {"LOCAL=1", "TERM=vt100", "PTYD_SOCKET=/not/for/that/host"};
  run.cwd = "/usr";
  const Finished finished = Execute(run);
  EXPECT_EQ(finished.out, "bob /home/bob 0027 vt100 yes unset a 'b' $c\n");
  EXPECT_EQ(finished.err, "");
  EXPECT_EQ(finished.status, 5);
}

TEST_F(RemoteTest, ASessionIsSteeredFromAfar) {
  const std::string id = OutputOf(On("far", {"spawn", "--", "sh", "-c", "read x; echo got $x"}));
  OutputOf(On("far", {"write", "--enter", id, "it"}));
  EXPECT_CONTAINS(OutputOf(On("far", {"read", "--follow", id})), "got it");
  EXPECT_EQ(StatusOf(id, "bob")["result"], "success");
}

TEST_F(RemoteTest, ARecordingIsMadeAndReadFromAfar) {
  OutputOf(On("far", {"run", "--record", "--name", "taped", "--", "echo", "kept"}));
  EXPECT_EQ(OutputOf(On("far", {"read", "taped"})), "kept");
  EXPECT_CONTAINS(OutputOf(On("far", {"replay", "taped"})), "kept\r\n");
  PtyctlOk({"recordings", "--delete", "taped"}, "bob");
}

TEST_F(RemoteTest, ACommandRunsInAShellFromAfar) {
  OutputOf(On("far", {"exec", "--create", "sh", "v='a\tb!'"}));
  const Finished finished = Execute(On("far", {"exec", "sh", "echo \"$USER $v\"; (exit 3)"}));
  EXPECT_EQ(finished.out, "bob a\tb!\n");
  EXPECT_EQ(finished.status, 3);
}

TEST_F(RemoteTest, RunLosesAndRepeatsNothingOverDroppedLinks) {
  const std::string input = Numbers(600'000);
  const TempDir dir;
  PutFile(dir / "input", input, "alice");
  daemon();
  Process run(
      {.argv = {"sh", "-c", "exec ptyctl -H far run -- cat <" + dir / "input"}, .user = "alice"});
  for (const char* line : {"\n1000\n", "\n200000\n", "\n400000\n"}) {
    run.Expect(line);
    DropLink(run);
  }
  const Finished finished = run.Wait();
  EXPECT_EQ(finished.status, 0);
  EXPECT_EQ(finished.err, "");
  EXPECT_EQ(finished.out.size(), input.size());
  EXPECT_TRUE(finished.out == input);
  EXPECT_EQ(PtyctlJson({"list"}, "bob").size(), 0);
}

TEST_F(RemoteTest, PipesLoseAndRepeatNothingOverDroppedLinks) {
  const std::string input = Numbers(600'000);
  const TempDir dir;
  PutFile(dir / "input", input, "alice");
  daemon();
  Process run(
      {.argv = {"sh", "-c", "exec ptyctl -H far run --pipe -- tee /dev/stderr <" + dir / "input"},
       .user = "alice"});
  for (const char* line : {"\n1000\n", "\n200000\n"}) {
    run.Expect(line);
    DropLink(run);
  }
  const Finished finished = run.Wait();
  EXPECT_EQ(finished.status, 0);
  EXPECT_TRUE(finished.out == input) << finished.out.size();
  EXPECT_TRUE(finished.err == input) << finished.err.size();
}

// The far end still believes in the old connection, and its stream still holds the lease.
TEST_F(RemoteTest, RunOutlivesALinkThatGoesSilent) {
  Process run(On("jumped", {"run", "--", "sh", "-c", "echo READY; read x; seq 1 600000"}));
  run.Expect("READY\n");
  ASSERT_EQ(kill(OnlyChildOf(OnlyChildOf(run.pid())), SIGSTOP), 0);
  run.Write("go\n");
  const Finished finished = run.Wait();
  EXPECT_EQ(finished.status, 0);
  EXPECT_TRUE(finished.out == "READY\n" + Numbers(600'000));
}

TEST_F(RemoteTest, RunOnATerminalRidesThroughARestartOfTheDaemon) {
  Command command = On("far", {"run", "--", "sh", "-c", "echo READY; read x; stty size"});
  command.terminal = TerminalSize{};
  Process run(command);
  run.Expect("READY");
  daemon().Restart();
  run.Resize({.cols = 77, .rows = 11});
  ASSERT_TRUE(Eventually([&] { return PtyctlJson({"list"}, "bob")[0]["cols"] == 77; }));
  run.Write("\r");
  run.Expect("11 77");
  EXPECT_EQ(run.Wait().status, 0);
}

// To the daemon, the bridge is the lease's holder.
TEST_F(RemoteTest, TheBridgeOfAStoppedRunOutlivesARestartOfTheDaemon) {
  Process run(On("far", {"run", "--", "sh", "-c", "echo READY; read x; seq 1 600000"}));
  run.Expect("READY\n");
  const pid_t bridge = NewestBridge();
  ASSERT_EQ(kill(-run.pid(), SIGSTOP), 0);
  daemon().Restart();
  PtyctlOk({"write", PtyctlJson({"list"}, "bob")[0]["id"].text(), "go\n"}, "bob");
  EXPECT_TRUE(IsAlive(bridge));
  ASSERT_EQ(kill(-run.pid(), SIGCONT), 0);
  const Finished finished = run.Wait();
  EXPECT_EQ(finished.status, 0);
  EXPECT_TRUE(finished.out == "READY\n" + Numbers(600'000));
  EXPECT_TRUE(Eventually([&] { return !IsAlive(bridge); }));
}

// The login's shell keeps the bridge's output open, so no EOF can tell of the restart.
TEST_F(RemoteTest, ABlockedRunReconnectsAfterARestartOfTheDaemon) {
  const ScopedFile no_exec(LookUp("bob").home + "/.bashrc", "trap : EXIT", "bob");
  Process run(On("far", {"run", "--", "seq", "1", "600000"}));
  run.Expect("1\n");
  ASSERT_TRUE(Eventually([&] { return PtyctlJson({"list"}, "bob")[0]["cursor"].number() > 1e6; }));
  const pid_t bridge = NewestBridge();
  daemon().Restart();
  EXPECT_TRUE(Eventually([&] { return !IsAlive(bridge) && NewestBridge() != 0; }));
  const Finished finished = run.Wait();
  EXPECT_EQ(finished.status, 0);
  EXPECT_TRUE(finished.out == Numbers(600'000));
}

TEST_F(RemoteTest, AttachResumesAfterADroppedLink) {
  const std::string id = Spawn(
      "stty -echo; echo READY; read a; echo missed; read b; echo \"<$a,$b>\"; exit 6", {}, "bob");
  AwaitOutput(id, "READY", "bob");
  Command command = On("far", {"attach", id});
  command.terminal = TerminalSize{};
  Process attach(command);
  attach.Expect("READY");
  attach.Signal(SIGSTOP);
  DropLink(attach);
  PtyctlOk({"write", "--enter", id, "one"}, "bob");
  AwaitOutput(id, "missed", "bob");
  attach.Signal(SIGCONT);
  EXPECT_LACKS(attach.Expect("missed"), "READY");
  attach.Write("two\r");
  EXPECT_LACKS(attach.Expect("<one,two>"), "missed");
  EXPECT_EQ(attach.Wait().status, 6);
}

TEST_F(RemoteTest, AttachSaysThatTheLinkIsLostAndRunsNothingTypedBlind) {
  const std::string id = Spawn("stty -echo; echo READY; read a; echo \"<$a>\"", {}, "bob");
  Command command = On("far", {"attach", id});
  command.terminal = TerminalSize{};
  Process attach(command);
  attach.Expect("READY");
  EXPECT_EQ(StatusOf(id, "bob")["attached"][0]["host"], OutputOf({.argv = {"uname", "-n"}}));
  {
    const ScopedFile no_login(LookUp("bob").home + "/.bashrc", "exit", "bob");
    DropLink(attach);
    attach.Write("before the notice\r");
    attach.Expect("lost the link to far");
    attach.Write("after the notice\r");
  }
  attach.Expect("connected to far again; keys were dropped");
  attach.Write("seen\r");
  attach.Expect("<seen>");
  EXPECT_EQ(attach.Wait().status, 0);
}

// These keys are in the network, and do arrive.
TEST_F(RemoteTest, KeysThatASilentLinkDeliversLateAreRefused) {
  Command command = On("jumped", {"run", "--", "sh", "-c", "echo READY; read a; echo \"<$a>\""});
  command.terminal = TerminalSize{};
  Process run(command);
  run.Expect("READY");
  const pid_t jump = OnlyChildOf(OnlyChildOf(run.pid()));
  ASSERT_EQ(kill(jump, SIGSTOP), 0);
  run.Write("blind\r");
  run.Expect("lost the link to jumped");
  ASSERT_EQ(kill(jump, SIGCONT), 0);
  run.Expect("connected to jumped again; keys were dropped");
  run.Write("seen\r");
  EXPECT_LACKS(run.Expect("<seen>"), "blind");
  EXPECT_EQ(run.Wait().status, 0);
}

TEST_F(RemoteTest, ALoopThroughAnotherHostIsRefused) {
  const std::string id = Spawn("unset PTYD_SESSION; read id; exec ptyctl -H near attach $id");
  PtyctlOk({"write", "--enter", id, id});
  EXPECT_EQ(AwaitEnd(id)["exitCode"], 125);
  EXPECT_CONTAINS(RawOutput(id), "would make a loop");
}

TEST_F(RemoteTest, McpKeepsItsSessionsOverADroppedLink) {
  Process server(On("far", {"mcp"}));
  const std::string started =
      CallTool(server, "spawn",
               R"({"command":"sh","args":["-c","read x; echo got $x"],"description":"far away"})");
  const std::string id = Json::Parse(started)["id"].text();
  DropLink(server);
  const std::string write = R"({"id":")" + id + R"(","data":"it\n","wait":{"exit":true}})";
  EXPECT_CONTAINS(CallTool(server, "write", write), "got it");
  DropLink(server);
  server.CloseInput();
  EXPECT_EQ(server.Wait().status, 0);
  EXPECT_EQ(PtyctlJson({"list"}, "bob").size(), 0);
}

// The terminal signals the whole job, and ssh dies of it.
TEST_F(RemoteTest, CtrlCInAPipelineReachesTheCommand) {
  Process run(On("far", {"run", "--", "sh", "-c",
                         "trap 'echo caught; exit 3' INT; echo READY; sleep 1000 & wait"}));
  run.Expect("READY");
  ASSERT_EQ(kill(-run.pid(), SIGINT), 0);
  run.Expect("caught");
  EXPECT_EQ(run.Wait().status, 3);
}

TEST_F(RemoteTest, TerminatingRunStopsTheCommandWithoutWaitingForTheLease) {
  Process run(On("far", {"run", "--", "sh", "-c", "echo $$; exec sleep 1000"}));
  const pid_t command = std::stoi(run.ReadLine());
  const pid_t ssh = OnlyChildOf(run.pid());
  run.Signal(SIGTERM);
  EXPECT_EQ(run.Wait().signal, SIGTERM);
  EXPECT_TRUE(Eventually([&] { return !IsAlive(command) && !IsAlive(ssh); }, kPatience / 2));
}

TEST_F(RemoteTest, ListAsksEveryHostAndNamesThoseThatFailed) {
  const std::string bobs = Spawn("exec sleep 1000", {}, "bob");
  const std::string alices = Spawn("exec sleep 1000");
  const Finished listed = Execute(On("far", {"list", "-H", "down", "-H", "near", "--json"}));
  EXPECT_EQ(listed.status, 125);
  EXPECT_CONTAINS(listed.err, "ptyctl: down: ssh: connect to host 127.0.0.1 port 1");
  const Json sessions = Json::Parse(listed.out);
  ASSERT_EQ(sessions.size(), 2);
  EXPECT_EQ(sessions[0]["host"], "far");
  EXPECT_EQ(sessions[0]["id"], bobs);
  EXPECT_EQ(sessions[1]["id"], alices);
  EXPECT_CONTAINS(OutputOf(On("far", {"-H", "near", "list"})), "near  " + alices);
}

TEST_F(RemoteTest, AHostNameIsNeverAnOption) {
  const TempDir dir;
  for (const std::string& host : {"-oProxyCommand=touch " + dir / "ran", std::string("-V"),
                                  std::string("bob@-v"), "far;touch " + dir / "ran"}) {
    EXPECT_CONTAINS(Complaint(host), "is not a host name");
  }
  EXPECT_FALSE(Exists(dir / "ran"));
}

TEST_F(RemoteTest, TheRemoteSidesDiagnosisComesBack) {
  EXPECT_CONTAINS(Complaint("stranger"), "usermod -aG ptyd carol");
  EXPECT_CONTAINS(Complaint("far", {"--socket", "/it's $here", "check"}),
                  "/it's $here: No such file");
  EXPECT_CONTAINS(Complaint("nobody@far"), "Permission denied");
  const ScopedFile no_path(LookUp("bob").home + "/.bashrc", "PATH=/nowhere", "bob");
  EXPECT_CONTAINS(Complaint("far"), "not installed on that host");
}

}  // namespace
}  // namespace ptyd::test
