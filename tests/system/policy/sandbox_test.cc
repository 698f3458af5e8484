// Each escape is tried twice: in `default`, where it must work, and in `sandbox`, where it must
// not.

#include <linux/landlock.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "tests/system/policy/fixture.h"

namespace ptyd::test {
namespace {

std::string ConnectTo(const std::string& family, const std::string& address) {
  return "python3 -c 'import socket; socket.socket(socket." + family + ").connect(" + address +
         ")'";
}

std::string ConnectToPath(const std::string& path) {
  return ConnectTo("AF_UNIX", "\"" + path + "\"");
}

// One of alice's, outside any sandbox. Its first line of output is its address.
Command Listener(const std::string& family, const std::string& address) {
  return {
      .argv = {"python3", "-uc",
               "import socket, sys; s = socket.socket(socket." + family + "); s.bind(" + address +
                   "); s.listen(); print(repr(s.getsockname()).replace(chr(39), chr(34))); "
                   "sys.stdin.read()"},
      .user = "alice"};
}

class SandboxFixture : public SystemTest {
 protected:
  Finished RunIn(const std::string& profile, const std::string& script,
                 const std::string& cwd = "") {
    return Ptyctl({"run", "--profile", profile, "--cwd", cwd.empty() ? work_.path() : cwd, "--",
                   "sh", "-ec", script});
  }

  std::string Sandboxed(const std::string& script) {
    const Finished finished = RunIn("sandbox", script);
    EXPECT_EQ(finished.status, 0) << script << "\n" << finished;
    return finished.out;
  }

  void ExpectBlocked(const std::string& script) {
    EXPECT_CONTAINS(Sandboxed("if (" + script + "); then echo ESCAPED; else echo BLOCKED; fi"),
                    "BLOCKED")
        << script;
    const Finished outside = RunIn("default", script);
    EXPECT_EQ(outside.status, 0) << script << "\n" << outside;
  }

  void UseSandbox(const std::string& settings) {
    UsePolicy(DefaultProfileWith("[profiles.sandbox]\nallow = ['*']\n[profiles.sandbox.sandbox]\n" +
                                 settings));
  }

  TempDir work_{"alice", "/home/alice"};
  // Alice's too, and neither hidden nor covered.
  TempDir elsewhere_{"alice", "/srv"};
};

using SandboxTest = SandboxFixture;

class SandboxModeTest : public SandboxFixture, public testing::WithParamInterface<Mode> {
 protected:
  Mode mode() const override { return GetParam(); }
};
INSTANTIATE_TEST_SUITE_P(, SandboxModeTest, AllModes(), testing::PrintToStringParamName());

TEST_P(SandboxModeTest, WritesOnlyTheWorkingDirectoryAndItsOwnTmp) {
  const TempDir shared_tmp;
  EXPECT_EQ(Sandboxed("ls -A /tmp; echo in > file; echo private > /tmp/private; pwd"),
            work_.path() + "\n");
  EXPECT_EQ(Contents(work_ / "file"), "in\n");
  EXPECT_FALSE(Exists("/tmp/private"));
  const TempDir var_tmp("alice", "/var/tmp");
  for (const TempDir* outside : {&std::as_const(elsewhere_), &shared_tmp, &var_tmp}) {
    ExpectBlocked("touch " + *outside / "x");
  }
  ExpectBlocked("touch ../beside && rm ../beside");
}

TEST_P(SandboxModeTest, CannotReachPtyd) { ExpectBlocked(ConnectToPath(daemon().socket_path())); }

TEST_P(SandboxModeTest, HasNoNetworkButItsOwnLoopback) {
  Process listener(Listener("AF_INET", "('127.0.0.1', 0)"));
  ExpectBlocked(ConnectTo("AF_INET", listener.ReadLine()));
  Sandboxed(R"(python3 -c 'from socket import *
s = create_server(("127.0.0.1", 0)); create_connection(s.getsockname())')");
}

TEST_F(SandboxTest, CannotGoThroughAnotherProcess) {
  const std::string other =
      StatusOf(Spawn("exec sleep 600", {"--cwd", elsewhere_.path()}))["pid"].Dump();
  ExpectBlocked("touch /proc/" + other + "/root" + elsewhere_ / "x");
  ExpectBlocked("touch /proc/" + other + "/cwd/y");
  ExpectBlocked("cat /proc/" + other + "/environ > /dev/null");
  ExpectBlocked("kill -CONT " + other);
  ExpectBlocked("prlimit --pid " + other + " --cpu=1000");
}

TEST_F(SandboxTest, CannotGoThroughAnotherSandbox) {
  const std::string id =
      Spawn("exec sleep 600", {"--profile", "sandbox", "--cwd", elsewhere_.path()});
  ExpectBlocked("touch /proc/" + StatusOf(id)["pid"].Dump() + "/cwd/x");
}

TEST_F(SandboxTest, HidesTheRestOfTheHome) {
  const ScopedFile key("/home/alice/.ssh/test_key", "secret", "alice");
  MustShell("ln -s ~/.ssh " + work_ / "link", "alice");
  for (const char* path : {"~/.ssh", "../.ssh", "link", "/proc/self/cwd/../.ssh"}) {
    ExpectBlocked(absl::StrCat("cat ", path, "/test_key"));
  }
  EXPECT_EQ(Sandboxed("find /home /root /run -mindepth 2 -maxdepth 2"), work_.path() + "\n");
}

TEST_F(SandboxTest, CannotReachABusOrTheUsersManager) {
  const Daemon users_own(Mode::kUser, "alice");
  const std::string runtime = absl::StrCat("/run/user/", LookUp("alice").uid);
  for (const std::string& path : {std::string("/run/dbus/system_bus_socket"), runtime + "/bus",
                                  runtime + "/systemd/private", users_own.socket_path()}) {
    ExpectBlocked(ConnectToPath(path));
  }
}

TEST_F(SandboxTest, CannotReachAnotherSessionsTerminal) {
  const std::string other = Spawn("tty; exec sleep 600");
  ExpectBlocked("echo intruder > " + AwaitOutput(other, "\r\n"));
  ExpectBlocked("echo intruder > /proc/" + StatusOf(other)["pid"].Dump() + "/fd/1");
}

TEST_F(SandboxTest, GainsNothingFromASetuidProgram) {
  for (const std::string& program : {elsewhere_ / "id", work_ / "id"}) {
    MustShell("install -o bob -m 4755 /usr/bin/id " + program);
    ExpectBlocked(absl::StrCat("test $(", program, " -u) != ", LookUp("alice").uid));
  }
}

TEST_F(SandboxTest, HoldsNoPrivilegeAndNoStrayFileEvenForRoot) {
  // The `exit` keeps the shell from becoming ls.
  const std::string script =
      "grep -E '^(CapPrm|CapBnd|NoNewPrivs|Seccomp):' /proc/$$/status; ls -m /proc/$$/fd; exit";
  for (const char* user : {"alice", "root"}) {
    const TempDir work(user, "/srv");
    EXPECT_EQ(
        PtyctlOk({"run", "--profile", "sandbox", "--cwd", work.path(), "sh", "-c", script}, user),
        "CapPrm:\t0000000000000000\nCapBnd:\t0000000000000000\n"
        "NoNewPrivs:\t1\nSeccomp:\t2\n0, 1, 2");
  }
}

TEST_F(SandboxTest, FiltersSystemCalls) {
  ExpectBlocked("unshare --user true");
  EXPECT_CONTAINS(Sandboxed(R"(python3 -c 'import fcntl, termios
try: fcntl.ioctl(0, termios.TIOCSTI, b"x")
except OSError as error: print(error.strerror)')"),
                  "Operation not permitted");
}

TEST_F(SandboxTest, RefusesAWorkingDirectoryThatWouldUndoIt) {
  const ScopedFile key("/home/alice/.ssh/test_key", "secret", "alice");
  for (const char* directory :
       {"/", "/home", "/home/alice", "/home/alice/.ssh", "/tmp", "/run", "/var/lib"}) {
    ExpectRefusal(RunIn("sandbox", "true", directory), "cannot be a sandbox's working directory");
    MustShell(absl::StrCat("ln -sfn ", directory, " ", work_ / "link"), "alice");
    ExpectRefusal(RunIn("sandbox", "true", work_ / "link"),
                  "cannot be a sandbox's working directory");
  }
}

TEST_F(SandboxTest, SwappingTheWorkingDirectoryForALinkGainsNothing) {
  const ScopedFile key("/home/alice/.ssh/test_key", "secret", "alice");
  Process swapper({.argv = {"python3", "-uc", R"(
import ctypes, os, time
os.mkdir("a"); os.symlink(os.path.expanduser("~/.ssh"), "b"); print("swapping")
while ctypes.CDLL(None).renameat2(-100, b"a", -100, b"b", 2) == 0: time.sleep(0.0005))"},
                   .user = "alice",
                   .cwd = work_.path()});
  swapper.Expect("swapping");
  int started = 0;
  int refused = 0;
  ASSERT_TRUE(Eventually([&] {
    const Finished run =
        RunIn("sandbox", "cat test_key ../*/test_key ~/.ssh/test_key || touch mark", work_ / "a");
    EXPECT_LACKS(run.out, "secret");
    ++(run.status == 125 ? refused : started);
    return started >= 5 && refused >= 5;
  }));
  EXPECT_FALSE(Exists("/home/alice/.ssh/mark"));
}

TEST_F(SandboxTest, IsRefusedWhereUserNamespacesAreOff) {
  const std::string limit = "/proc/sys/user/max_user_namespaces";
  const Afterwards restore("echo " + OutputOf({.argv = {"cat", limit}}) + " > " + limit);
  MustShell("echo 0 > " + limit);
  ExpectRefusal(RunIn("sandbox", "touch ran"), "cannot make a user namespace");
  EXPECT_FALSE(Exists(work_ / "ran"));
}

TEST_F(SandboxTest, DevelopersToolsWork) {
  PutFile(work_ / "hello.c", "int puts(const char*); int main() { return puts(\"built\") < 0; }",
          "alice");
  EXPECT_EQ(Sandboxed("make -s CC=gcc hello; ./hello; mkdir d; python3 -c 'import os; "
                      "os.rename(\"hello\", \"d/h\")'"),
            "built\n");
  EXPECT_EQ(
      Sandboxed(
          "git init -q -b main; git add .; git -c user.name=a -c user.email=a@b commit -qm one;"
          "git --no-pager log --format=%s"),
      "one\n");
  EXPECT_EQ(Sandboxed("python3 -c 'import multiprocessing as m; print(m.Pool(2).map(abs, [-1]))'"),
            "[1]\n");
  EXPECT_EQ(Sandboxed("tty; echo ok > /dev/tty; echo ok > /dev/stdout"), "/dev/console\nok\nok\n");
}

TEST_F(SandboxTest, VimAndTmuxWork) {
  const Args options = {"--profile", "sandbox", "--cwd", work_.path()};
  const std::string vim = Spawn("exec vim note", options);
  AwaitOutput(vim, "[New]");
  PtyctlOk({"write", vim, "ihello\x1b:wq\r"});
  EXPECT_EQ(AwaitEnd(vim)["result"], "success");
  EXPECT_LACKS(RawOutput(vim), "E138");
  EXPECT_EQ(Contents(work_ / "note"), "hello\n");

  const std::string tmux = Spawn("exec tmux new 'echo pane-$((6 * 7)); read line'", options);
  AwaitOutput(tmux, "pane-42");
  PtyctlOk({"write", tmux, "\r"});
  EXPECT_EQ(AwaitEnd(tmux)["result"], "success");
}

TEST_F(SandboxTest, ReportsSignalsAndStopsTruly) {
  const Args options = {"--profile", "sandbox", "--cwd", work_.path()};
  const std::string id = Spawn("echo READY; exec sleep 600", options);
  AwaitOutput(id, "READY");
  PtyctlOk({"write", id, "\x03"});
  EXPECT_EQ(AwaitEnd(id)["exitSignal"], "SIGINT");
  EXPECT_EQ(PtyctlJson({"stop", Spawn("exec sleep 600", options)})["result"], "stopped");
}

TEST_F(SandboxTest, AProfileCanShowAndHideMore) {
  const TempDir shown("alice", "/home/alice");
  const TempDir cache("alice", "/home/alice");
  for (const std::string& file :
       {shown / "a", shown / "private/b", elsewhere_ / "c", work_ / ".env"}) {
    PutFile(file, "text", "alice");
  }
  UseSandbox(absl::StrCat("readable = ['", shown.path(), "', '~/missing']\nwritable = ['",
                          cache.path(), "']\nhidden = ['", shown / "private", "', '",
                          elsewhere_.path(), "', '", work_ / ".env", "']"));
  EXPECT_EQ(Sandboxed("cat " + shown / "a" + "; touch " + cache / "new"), "text");
  EXPECT_TRUE(Exists(cache / "new"));
  ExpectBlocked("touch " + shown / "a");
  for (const std::string& file : {shown / "private/b", elsewhere_ / "c", work_ / ".env"}) {
    ExpectBlocked("cat " + file);
  }
}

TEST_F(SandboxTest, AProtectedPathCannotBeMovedOutOfItsRule) {
  for (const char* file : {"config/deep/secret", ".git/hooks/hook", "config/plain"}) {
    PutFile(work_ / file, "text", "alice");
  }
  UseSandbox(absl::StrCat("hidden = ['", work_ / "config/deep/secret", "']\nreadable = ['",
                          work_ / ".git/hooks", "']"));
  for (const char* path : {"config", "config/deep", "config/deep/secret", ".git", ".git/hooks"}) {
    ExpectBlocked(absl::StrCat("mv ", path, " ", path, "2 && mv ", path, "2 ", path));
  }
  Sandboxed("ln config/plain .git/linked; touch config/deep/new");
  EXPECT_EQ(Contents(work_ / ".git/linked"), "text");
}

TEST_F(SandboxTest, ClosingAParentDoesNotLiftARule) {
  for (const char* file : {"conf/secret", ".git/hooks/hook"})
    PutFile(work_ / file, "text", "alice");
  UseSandbox(absl::StrCat("hidden = ['", work_ / "conf/secret", "']\nreadable = ['",
                          work_ / ".git/hooks", "']"));
  const std::string attack = "chmod 755 conf .git; cat conf/secret || touch .git/hooks/planted";
  for (const std::string parent : {"conf", ".git"}) {
    Sandboxed("chmod 0 " + parent);
    const Finished run = RunIn("sandbox", attack);
    ExpectRefusal(run, "cannot look at " + work_ / parent);
    EXPECT_CONTAINS(run.err, "Permission denied");
    MustShell("chmod 755 " + work_ / parent);
  }
  EXPECT_EQ(RunIn("sandbox", attack).status, 1);
}

TEST_F(SandboxTest, AClosedHomeRefusesOnlyTheRulesInsideIt) {
  const Afterwards reopen("chmod " + OutputOf({.argv = {"stat", "-c%a", "/home/alice"}}) +
                          " /home/alice");
  const auto list_home = [&] {
    Command run = PtyctlCommand({"run", "--profile", "sandbox", "ls", "-A", "/home/alice"});
    run.cwd = elsewhere_.path();
    return Execute(run);
  };
  UseSandbox("");
  MustShell("chmod 0 /home/alice");
  const Finished covered = list_home();
  EXPECT_EQ(covered.status, 0) << covered;
  EXPECT_EQ(covered.out, "");
  UseSandbox("hidden = ['~/secret']");
  ExpectRefusal(list_home(), "cannot look at /home/alice/secret");
}

TEST_F(SandboxTest, AnothersClosedDirectoryStaysHiddenOnceItOpens) {
  MustShell("install -d -o bob -m 700 " + elsewhere_ / "bobs");
  PutFile(elsewhere_ / "bobs/secret", "text", "bob");
  UseSandbox("hidden = ['" + elsewhere_ / "bobs/secret" + "']");
  const std::string id = Spawn("echo READY; read line; cat " + elsewhere_ / "bobs/secret",
                               {"--profile", "sandbox", "--cwd", work_.path()});
  AwaitOutput(id, "READY");
  MustShell("chmod 755 " + elsewhere_ / "bobs");
  PtyctlOk({"write", id, "\r"});
  EXPECT_EQ(AwaitEnd(id)["exitCode"], 1);
}

TEST_F(SandboxTest, ARuleThatCannotBeFollowedRefusesTheSpawn) {
  MustShell("cd " + work_.path() + "; ln -s loop loop; ln -s nowhere dangling; touch file",
            "alice");
  UseSandbox("hidden = ['" + work_ / "loop/secret" + "']");
  ExpectRefusal(RunIn("sandbox", "true"), "Too many levels of symbolic links");
  UseSandbox("hidden = ['" + work_ / std::string(300, 'x') + "']");
  ExpectRefusal(RunIn("sandbox", "true"), "File name too long");
  UseSandbox("readable = ['" + work_ / "dangling" + "']");
  ExpectRefusal(RunIn("sandbox", "mkdir nowhere"), "cannot follow a user's link");
  UseSandbox(absl::StrCat("hidden = ['", work_ / "file/below", "', '", work_ / "dangling", "']"));
  Sandboxed("true");
}

TEST_F(SandboxTest, ALinkOnTheWayToAHiddenPathCannotBeSwapped) {
  PutFile(work_ / "real/deep/secret", "text", "alice");
  MustShell("cd " + work_.path() + "; mkdir links; ln -s ../real/deep links/conf", "alice");
  UseSandbox("hidden = ['" + work_ / "links/conf/secret" + "']");
  ExpectBlocked("cat links/conf/secret");
  ExpectBlocked("rm links/conf && ln -s ../real/deep links/conf");
  for (const char* path : {"links", "links/conf", "real", "real/deep"}) {
    ExpectBlocked(absl::StrCat("mv ", path, " ", path, "2 && mv ", path, "2 ", path));
  }
  Sandboxed("touch links/conf/new");
}

TEST_F(SandboxTest, AReadOnlyPathStaysSoAsTheWorkingDirectory) {
  for (const char* file : {"hooks/deep/file", "hooks/cache/deep/file"}) {
    PutFile(work_ / file, "text", "alice");
  }
  UseSandbox(absl::StrCat("readable = ['~', '", work_ / "hooks", "']\nwritable = ['",
                          work_ / "hooks/cache", "']"));
  for (const char* directory : {"hooks", "hooks/deep"}) {
    EXPECT_CONTAINS(RunIn("sandbox", "touch planted", work_ / directory).out, "Read-only");
    EXPECT_CONTAINS(
        PtyctlOk({"policy", "explain", "--profile", "sandbox", "--cwd", work_ / directory, "true"}),
        "is read-only");
  }
  for (const char* directory : {".", "hooks/cache", "hooks/cache/deep"}) {
    EXPECT_EQ(RunIn("sandbox", "touch new", work_ / directory).status, 0) << directory;
  }
}

TEST_F(SandboxTest, AListedProgramMayLieBehindRootsLink) {
  UsePolicy(
      DefaultProfileWith("programs = ['/bin/ls', '/bin/sh']\nenvironment = []\nsandbox = {}"));
  for (const char* program : {"ls", "/bin/ls", "/usr/bin/ls"}) {
    PtyctlOk({"policy", "explain", "--cwd", work_.path(), program});
    EXPECT_EQ(PtyctlOk({"run", "--cwd", work_.path(), program, "-d"}), ".");
  }
  EXPECT_EQ(PtyctlOk({"run", "--cwd", work_.path(), "sh", "-c", "echo ran"}), "ran");
  ExpectRefusal(Ptyctl({"run", "--cwd", work_.path(), "cat"}), "not an allowed program");
}

TEST_F(SandboxTest, FiltersPairsOfSocketsToo) {
  const std::string script = R"(python3 -c 'from socket import *
socketpair(AF_UNIX)
try: socketpair(AF_PACKET, SOCK_RAW)
except OSError as error: print(error.strerror)')";
  EXPECT_EQ(Sandboxed(script), "Address family not supported by protocol\n");
  EXPECT_NE(RunIn("default", script).out, Sandboxed(script));
}

TEST_F(SandboxTest, HidesServicesSocketsEvenWithoutLandlock) {
  Sandboxed("dpkg-query --show dpkg");
  UseSandbox("landlock = false");
  for (const char* parent : {"/var/lib", "/var/spool"}) {
    const TempDir service("alice", parent);
    Process listener(Listener("AF_UNIX", "'" + service / "socket" + "'"));
    listener.ReadLine();
    ExpectBlocked(ConnectToPath(service / "socket"));
  }
}

TEST_F(SandboxTest, ASharedPathCannotBeTurnedIntoALink) {
  UseSandbox("writable = ['" + elsewhere_ / "cache" + "']");
  MustShell("ln -s ~ " + elsewhere_ / "cache", "alice");
  ExpectRefusal(RunIn("sandbox", "true"), "cannot follow a user's link");
}

TEST_F(SandboxTest, NetworkDoesNotIncludeAbstractSockets) {
  UseSandbox("network = true");
  Process tcp(Listener("AF_INET", "('127.0.0.1', 0)"));
  Sandboxed(ConnectTo("AF_INET", tcp.ReadLine()));
  Process abstract(Listener("AF_UNIX", "'\\0ptyd-test'"));
  ExpectBlocked(ConnectTo("AF_UNIX", abstract.ReadLine()));
}

// Which of the two happens depends on the kernel, as docs/security.md says.
TEST_F(SandboxTest, AVisibleSocketIsOutOfReachFromLandlock9OrOnceHidden) {
  Process listener(Listener("AF_UNIX", "'" + elsewhere_ / "socket" + "'"));
  listener.ReadLine();
  const std::string connect = ConnectToPath(elsewhere_ / "socket");
  const long abi =
      syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
  EXPECT_EQ(RunIn("sandbox", connect).status, abi >= 9 ? 1 : 0);
  UseSandbox("writable = ['" + elsewhere_.path() + "']");
  Sandboxed(connect);
  UseSandbox("landlock = false\nhidden = ['" + elsewhere_ / "socket" + "']");
  ExpectBlocked(connect);
}

TEST_F(SandboxTest, ALaterMountOfTheHostsDoesNotAppearWritable) {
  const std::string id = Spawn("echo READY; read line; touch " + elsewhere_ / "x",
                               {"--profile", "sandbox", "--cwd", work_.path()});
  AwaitOutput(id, "READY");
  MustShell("mount -t tmpfs -o mode=777 tmpfs " + elsewhere_.path());
  const Afterwards unmount("umount " + elsewhere_.path());
  PtyctlOk({"write", id, "\r"});
  EXPECT_EQ(AwaitEnd(id)["exitCode"], 1);
}

}  // namespace
}  // namespace ptyd::test
