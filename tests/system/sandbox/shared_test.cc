// Sandboxes with names: what their sessions share, and how they begin and end.

#include <csignal>

#include "absl/strings/str_cat.h"
#include "tests/support/driver.h"
#include "tests/system/sandbox/fixture.h"

namespace ptyd::test {
namespace {

constexpr char kSleep[] = "echo READY; exec sleep 600";

// The keepers or inits of alice's that are alive.
std::string PidsOf(const std::string& name) {
  return Shell("pgrep --runstates R,S,D,T --euid alice --exact " + name).out;
}

bool NoSandboxIsLeft() { return PidsOf("ptyd-keeper").empty() && PidsOf("ptyd-init").empty(); }

TEST_P(SharedSandboxTest, SessionsShareProcessesLoopbackAndTmp) {
  const std::string server = StartIn("dev", R"(echo page > /tmp/index.html; echo $$ > /tmp/pid
exec python3 -uc 'import http.server as h, os, socket; os.chdir("/tmp")
unix = socket.socket(socket.AF_UNIX); unix.bind("/tmp/socket"); unix.listen()
server = h.HTTPServer(("127.0.0.1", 8000), h.SimpleHTTPRequestHandler)
print("READY"); server.serve_forever()')");
  EXPECT_EQ(OutputIn("dev", "curl -sS localhost:8000; echo $PTYD_SANDBOX"), "page\ndev\n");
  OutputIn("dev", ConnectToPath("/tmp/socket"));
  EXPECT_NE(Shell("curl -sS localhost:8000").status, 0);
  OutputIn("dev", "kill $(cat /tmp/pid)");
  EXPECT_EQ(AwaitEnd(server)["exitSignal"], "SIGTERM");
  EXPECT_EQ(StatusOf(server)["sandbox"], "dev");
  EXPECT_EQ(OutputIn("dev", "cat /tmp/index.html"), "page\n");
}

TEST_P(SharedSandboxTest, AnotherSandboxOfTheSameUserSharesNothing) {
  const std::string id = StartIn("one", R"(touch /tmp/mark /dev/shm/mark; exec python3 -uc '
import signal, socket
tcp = socket.create_server(("127.0.0.1", 8000))
unix = socket.socket(socket.AF_UNIX); unix.bind("\0one"); unix.listen()
print("READY"); signal.pause()')");
  for (const std::string& reach :
       {std::string("test -e /tmp/mark"), std::string("test -e /dev/shm/mark"),
        std::string("pgrep python3"), "ptyctl status " + id,
        ConnectTo("AF_INET", R"(("127.0.0.1", 8000))"), ConnectTo("AF_UNIX", R"("\0one")")}) {
    EXPECT_EQ(RunIn("one", reach).status, 0) << reach;
    EXPECT_NE(RunIn("two", reach).status, 0) << reach;
  }
}

TEST_P(SharedSandboxTest, EachSessionHasItsOwnTerminal) {
  const std::string first = StartIn("dev", "echo READY; read line; echo first > $(tty)");
  EXPECT_EQ(OutputIn("dev", "echo second > $(tty)"), "second\n");
  PtyctlOk({"write", first, "\r"});
  AwaitEnd(first);
  EXPECT_EQ(RawOutput(first), "READY\r\n\r\nfirst\r\n");
}

TEST_P(SharedSandboxTest, AStopEndsASessionsOrphansAndNoOthers) {
  const std::string kept = StartIn("dev", "(setsid sleep 771 &); echo READY; exec sleep 600");
  const std::string stopped = StartIn(
      "dev", "(setsid sh -c 'trap \"\" TERM; echo READY; exec sleep 772' &); exec sleep 600");
  EXPECT_EQ(PtyctlJson({"stop", stopped})["result"], "stopped");
  EXPECT_EQ(Shell("pgrep -fx 'sleep 772'").out, "");
  OutputIn("dev", "setsid sleep 773 & echo started");
  EXPECT_EQ(Shell("pgrep -fx 'sleep 773'").out, "");
  EXPECT_NE(Shell("pgrep -fx 'sleep 771'").out, "");
  EXPECT_EQ(StatusOf(kept)["state"], "running");
}

TEST_P(SharedSandboxTest, NothingInsideCanHarmInitOrSeeTheKeeper) {
  EXPECT_EQ(OutputIn("dev",
                     "touch /tmp/mark; for s in TERM KILL STOP; do kill -$s 1 || :; done; "
                     "kill -KILL -1 2> /dev/null || :; exec ps -eo comm="),
            "ptyd-init\nps\n");
  for (const char* probe : {"cat /proc/1/environ", "readlink /proc/1/fd/0", "ls /proc/1/root/",
                            "head -c0 /proc/1/mem", "prlimit --pid 1 --cpu=0"}) {
    EXPECT_NE(RunIn("dev", probe).status, 0) << probe;
  }
  OutputIn("dev", "test -e /tmp/mark");
}

TEST_P(SharedSandboxTest, RemovingItStopsItsSessionsAndLeavesNothing) {
  const std::string id =
      StartIn("dev", "touch /tmp/mark; trap 'exit 0' TERM; echo READY; sleep 600 & wait");
  PtyctlOk({"sandbox", "rm", "dev"});
  EXPECT_TRUE(NoSandboxIsLeft());
  const Json ended = AwaitEnd(id);
  EXPECT_EQ(ended["result"], "stopped");
  EXPECT_EQ(ended["stoppedBy"], "sandbox");
  EXPECT_EQ(Sandboxes().size(), 0);
  EXPECT_TRUE(Eventually([&] { return daemon().SessionUnits().empty(); }));
  EXPECT_EQ(OutputIn("dev", "ls /tmp"), "");
}

TEST_P(SharedSandboxTest, TheDeathOfItsKeeperOrInitEndsItsSessionsAndTheySaySo) {
  for (const char* victim : {"ptyd-keeper", "ptyd-init"}) {
    const std::string id = StartIn("dev", "trap 'exit 0' TERM; echo READY; sleep 600 & wait");
    ASSERT_EQ(kill(std::stoi(PidsOf(victim)), SIGKILL), 0);
    const Json ended = AwaitEnd(id);
    // The daemon's own stop can get there first.
    EXPECT_TRUE(ended["result"] == "stopped"
                    ? ended["stoppedBy"] == "sandbox"
                    : ended["result"] == "signal" && ended.has("sandboxEnded"))
        << ended;
    EXPECT_TRUE(Eventually(NoSandboxIsLeft));
  }
  const std::string id = StartIn("dev", kSleep);
  PtyctlOk({"signal", id, "KILL"});
  EXPECT_FALSE(AwaitEnd(id).has("sandboxEnded"));
}

TEST_P(SharedSandboxTest, ItGoesOnceItHasBeenEmptyForItsIdleTime) {
  UseShared("sandbox.idle_time = '1s'");
  const std::string id = StartIn("busy", kSleep);
  OutputIn("idle", "true");
  EXPECT_TRUE(Eventually([&] { return Sandboxes().size() == 1; }));
  EXPECT_EQ(Sandboxes()[0]["name"], "busy");
  EXPECT_EQ(StatusOf(id)["state"], "running");
}

TEST_P(SharedSandboxTest, OneWithoutANameEndsWithItsFirstSession) {
  const std::string inner = PtyctlOk({"run", "--profile", "shared", "--cwd", work_.path(), "--",
                                      "ptyctl", "spawn", "sleep", "600"});
  EXPECT_EQ(AwaitEnd(inner)["stoppedBy"], "sandbox");
  EXPECT_TRUE(Eventually([&] { return Sandboxes().size() == 0 && NoSandboxIsLeft(); }));
  EXPECT_EQ(Ptyctl({"run", "--profile", "shared", "--cwd", work_.path(), "missing"}).status, 127);
  EXPECT_TRUE(Eventually([&] { return Sandboxes().size() == 0 && NoSandboxIsLeft(); }));
}

TEST_P(SharedSandboxTest, SpawnsThatComeTogetherMakeOneSandbox) {
  Driver client(daemon(), "alice");
  std::vector<uint64_t> spawns(8);
  for (uint64_t& spawn : spawns) {
    wire::Request request = ScriptRequest("mktemp");
    request.mutable_spawn()->set_profile("shared");
    request.mutable_spawn()->set_sandbox("dev");
    request.mutable_spawn()->set_cwd(work_.path());
    spawn = client.Send(request);
  }
  for (const uint64_t spawn : spawns) client.AwaitEnd(client.Receive(spawn).session().id());
  EXPECT_EQ(OutputIn("dev", "ls /tmp | wc -l"), "8\n");
}

TEST_P(SharedSandboxTest, BadInputRunsNothing) {
  const TempDir other("alice", "/home/alice");
  const auto run = [&](Args options) {
    options.insert(options.begin(), "run");
    options.insert(options.end(), {"--", "touch", work_ / "ran"});
    return Ptyctl(options);
  };
  OutputIn("dev", "mkdir below");
  ExpectRefusal(run({"--sandbox", "dev", "--profile", "sandbox", "--cwd", work_.path()}),
                "the sandbox dev has the profile shared");
  for (const std::string& outside :
       {other.path(), std::string("/home/alice"), std::string("/tmp")}) {
    ExpectRefusal(run({"--sandbox", "dev", "--cwd", outside}),
                  outside + " is outside the view of the sandbox dev");
  }
  ExpectRefusal(run({"--sandbox", "new", "--cwd", work_.path()}), "default has no sandbox");
  ExpectRefusal(run({"--sandbox", "new", "--profile", "shared", "--cwd", "/home/alice"}),
                "it is or holds the home directory");
  ExpectRefusal(run({"--sandbox", "a b", "--profile", "shared"}), "a sandbox's name can have only");
  EXPECT_FALSE(Exists(work_ / "ran"));
  EXPECT_EQ(Sandboxes().size(), 1);
  EXPECT_EQ(run({"--sandbox", "dev", "--cwd", work_ / "below"}).status, 0);
}

TEST_P(SharedSandboxTest, ItCountsAgainstTheQuota) {
  UseShared("quotas.sessions_per_user = 3");
  StartIn("one", kSleep);
  ExpectRefusal(RunIn("two", "true"), "a new sandbox counts as one");
  StartIn("one", kSleep);
  ExpectRefusal(RunIn("one", "true"), "session limit reached");
  EXPECT_EQ(PtyctlJson({"list"}).size(), 2);
}

class ManagedSandboxTest : public SharedSandboxTest {};
INSTANTIATE_TEST_SUITE_P(, ManagedSandboxTest, SystemdModes(), testing::PrintToStringParamName());

TEST_P(ManagedSandboxTest, ItSurvivesTheDaemonWithItsInnerClients) {
  const std::string id = StartIn(
      "dev", "touch /tmp/mark; ptyctl run -- sh -c 'echo READY; read line; ls /tmp; exit 7'");
  daemon().Restart();
  daemon().Crash();
  EXPECT_EQ(OutputIn("dev", "true | ptyctl run -- ls /tmp | cat"), "mark\n");
  PtyctlOk({"write", id, "\r"});
  EXPECT_EQ(AwaitEnd(id)["exitCode"], 7);
  EXPECT_CONTAINS(RawOutput(id), "mark");
}

TEST_P(ManagedSandboxTest, AnOperatorCanSeeAndStopIt) {
  const std::string id = StartIn("dev", "trap 'exit 0' TERM; echo READY; sleep 600 & wait");
  const std::string unit = Sandboxes()[0]["unitName"].text();
  EXPECT_CONTAINS(daemon().Property(unit, "Description"), "Sandbox");
  daemon().Systemctl({"stop", unit});
  EXPECT_EQ(AwaitEnd(id)["stoppedBy"], "sandbox");
}

TEST_P(ManagedSandboxTest, ItsEndIsExplainedEvenIfTheDaemonMissedIt) {
  const std::string id = StartIn("dev", kSleep);
  const std::string unit = StatusOf(id)["unitName"].text();
  ASSERT_EQ(kill(daemon().pid(), SIGSTOP), 0);
  ASSERT_EQ(kill(std::stoi(PidsOf("ptyd-keeper")), SIGKILL), 0);
  EXPECT_TRUE(Eventually([&] { return daemon().Property(unit, "ActiveState") == "failed"; }));
  daemon().Crash();
  const Json ended = AwaitEnd(id);
  EXPECT_EQ(ended["exitSignal"], "SIGKILL");
  EXPECT_EQ(ended["sandboxEnded"], true);
}

// The launcher waits for the stopped keeper, so the next daemon finds it as the main process.
TEST_P(ManagedSandboxTest, ALaunchThatARestartInterruptsGetsItsTrueResult) {
  OutputIn("dev", "true");
  const pid_t keeper = std::stoi(PidsOf("ptyd-keeper"));
  ASSERT_EQ(kill(keeper, SIGSTOP), 0);
  Process spawn(PtyctlCommand(
      {"spawn", "--sandbox", "dev", "--cwd", work_.path(), "sh", "-c", "read line; exit 7"}));
  EXPECT_TRUE(Eventually([] { return !PidsOf("ptyd-launch").empty(); }));
  daemon().Crash();
  ASSERT_EQ(kill(keeper, SIGCONT), 0);
  const std::string id = spawn.ReadLine();
  const std::string pid = StatusOf(id)["pid"].Dump();
  EXPECT_CONTAINS(Contents("/proc/" + pid + "/status"), "NSpid:\t" + pid + "\t");
  daemon().Crash();
  PtyctlOk({"write", id, "\r"});
  EXPECT_EQ(AwaitEnd(id)["exitCode"], 7);
}

// A direct daemon of alice's, which sees the file systems as `prepare` leaves them.
class OtherHost {
 public:
  explicit OtherHost(const std::string& prepare)
      : daemon_(
            {.argv = {"unshare", "--mount", "sh", "-ec",
                      prepare + "; exec runuser -u alice -- ptyd --direct --socket " + socket_}}) {
    EXPECT_TRUE(Eventually([&] { return Ptyctl("list").status == 0; }));
  }

  Finished Ptyctl(const std::string& arguments) const {
    return Shell(absl::StrCat("cd ", work_.path(), "; ptyctl --socket ", socket_, " ", arguments),
                 "alice");
  }

 private:
  TempDir work_{"alice", "/home/alice"};
  TempDir sockets_;
  std::string socket_ = sockets_ / "ptyd.sock";
  Process daemon_;
};

// A container does that, and the kernel then forbids a new mount of /proc.
TEST(OtherHostTest, WithPartOfProcMaskedASandboxSeesOtherProcessesButCannotSignalThem) {
  const OtherHost host("mount --bind /dev/null /proc/cmdline");
  const Process outsider({.argv = {"sleep", "600"}, .user = "alice"});
  for (const char* options : {"", "--sandbox dev"}) {
    const Finished probe = host.Ptyctl(absl::StrCat(
        "run --profile sandbox ", options, " -- sh -c 'touch /tmp/mark; test -e /proc/",
        outsider.pid(), " && ! kill ", outsider.pid(), " && exit 7'"));
    EXPECT_EQ(probe.status, 7) << probe;
  }
  EXPECT_EQ(host.Ptyctl("run --sandbox dev -- test -e /tmp/mark").status, 0);
  EXPECT_EQ(host.Ptyctl("sandbox rm dev").status, 0);
}

// A testbed has no AppArmor. So this shows Ubuntu's setting, and makes the same step fail.
TEST(OtherHostTest, CheckNamesTheFixForUbuntusRestriction) {
  const OtherHost host(
      "mount -t tmpfs none /proc/sys/kernel; "
      "echo 1 > /proc/sys/kernel/apparmor_restrict_unprivileged_userns; "
      "mount -o remount,bind,ro /proc");
  EXPECT_CONTAINS(host.Ptyctl("check").out, "apparmor_parser -r /etc/apparmor.d/ptyd-keeper");
}

}  // namespace
}  // namespace ptyd::test
