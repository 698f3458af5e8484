// Each escape is tried twice: in `default`, where it must work, and in `sandbox`, where it must
// not.

#include <linux/landlock.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <set>

#include "absl/strings/str_cat.h"
#include "tests/system/sandbox/fixture.h"

namespace ptyd::test {
namespace {

// One of alice's, outside any sandbox. Its first line of output is its address.
Command Listener(const std::string& family, const std::string& address) {
  return {
      .argv = {"python3", "-uc",
               "import socket, sys; s = socket.socket(socket." + family + "); s.bind(" + address +
                   "); s.listen(); print(repr(s.getsockname()).replace(chr(39), chr(34))); "
                   "sys.stdin.read()"},
      .user = "alice"};
}

long KernelsLandlock() {
  return syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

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

TEST_P(SandboxModeTest, ConfinesACommandWithPipesToo) {
  Args args = In("sandbox");
  args.insert(args.begin(), {"run", "--pipe"});
  args.insert(args.end(), {"sh", "-c", "cat /dev/stdin >/dev/stderr; test -w $0 || echo confined",
                           elsewhere_.path()});
  const Finished run = Execute(PtyctlCommand(args), "in");
  EXPECT_EQ(run.out, "confined\n");
  EXPECT_EQ(run.err, "in");
}

TEST_P(SandboxModeTest, CannotReachPtyd) { ExpectBlocked(ConnectToPath(daemon().socket_path())); }

TEST_P(SandboxModeTest, HasNoNetworkButItsOwnLoopback) {
  Process listener(Listener("AF_INET", "('127.0.0.1', 0)"));
  ExpectBlocked(ConnectTo("AF_INET", listener.ReadLine()));
  Sandboxed(R"(python3 -c 'from socket import *
s = create_server(("127.0.0.1", 0)); create_connection(s.getsockname())')");
}

TEST_P(SandboxTest, CannotGoThroughAnotherProcess) {
  const std::string other =
      StatusOf(Spawn("exec sleep 600", {"--cwd", elsewhere_.path()}))["pid"].Dump();
  ExpectBlocked("touch /proc/" + other + "/root" + elsewhere_ / "x");
  ExpectBlocked("touch /proc/" + other + "/cwd/y");
  ExpectBlocked("cat /proc/" + other + "/environ > /dev/null");
  ExpectBlocked("kill -CONT " + other);
  ExpectBlocked("prlimit --pid " + other + " --cpu=1000");
}

TEST_P(SandboxTest, CannotGoThroughAnotherSandbox) {
  const std::string id = Spawn("exec sleep 600", In("sandbox", elsewhere_.path()));
  ExpectBlocked("touch /proc/" + StatusOf(id)["pid"].Dump() + "/cwd/x");
}

TEST_P(SandboxTest, HidesTheRestOfTheHome) {
  const ScopedFile key("/home/alice/.ssh/test_key", "secret", "alice");
  MustShell("ln -s ~/.ssh " + work_ / "link", "alice");
  for (const char* path : {"~/.ssh", "../.ssh", "link", "/proc/self/cwd/../.ssh"}) {
    ExpectBlocked(absl::StrCat("cat ", path, "/test_key"));
  }
  EXPECT_EQ(Sandboxed("find /home /root /run -mindepth 2 -maxdepth 2"), work_.path() + "\n");
}

TEST_P(SandboxTest, CannotReachABusOrTheUsersManager) {
  const Daemon users_own(Mode::kUser, "alice");
  const std::string runtime = absl::StrCat("/run/user/", LookUp("alice").uid);
  for (const std::string& path : {std::string("/run/dbus/system_bus_socket"), runtime + "/bus",
                                  runtime + "/systemd/private", users_own.socket_path()}) {
    ExpectBlocked(ConnectToPath(path));
  }
}

TEST_P(SandboxTest, CannotReachAnotherSessionsTerminal) {
  const std::string other = Spawn("tty; exec sleep 600");
  ExpectBlocked("echo intruder > " + AwaitOutput(other, "\r\n"));
  ExpectBlocked("echo intruder > /proc/" + StatusOf(other)["pid"].Dump() + "/fd/1");
}

TEST_P(SandboxTest, GainsNothingFromASetuidProgram) {
  for (const std::string& program : {elsewhere_ / "id", work_ / "id"}) {
    MustShell("install -o bob -m 4755 /usr/bin/id " + program);
    ExpectBlocked(absl::StrCat("test $(", program, " -u) != ", LookUp("alice").uid));
  }
}

TEST_P(SandboxTest, HoldsNoPrivilegeAndNoStrayFileEvenForRoot) {
  // The `exit` keeps the shell from becoming ls.
  const std::string script =
      "grep -E '^(CapPrm|CapBnd|NoNewPrivs|Seccomp):' /proc/$$/status; ls -m /proc/$$/fd; exit";
  for (const char* user : {"alice", "root"}) {
    const TempDir work(user, "/srv");
    EXPECT_EQ(RunIn("sandbox", script, work.path(), user).out,
              "CapPrm:\t0000000000000000\nCapBnd:\t0000000000000000\n"
              "NoNewPrivs:\t1\nSeccomp:\t2\n0, 1, 2\n");
  }
}

TEST_P(SandboxTest, FiltersSystemCalls) {
  ExpectBlocked("unshare --user true");
  EXPECT_CONTAINS(Sandboxed(R"(python3 -c 'import fcntl, termios
try: fcntl.ioctl(0, termios.TIOCSTI, b"x")
except OSError as error: print(error.strerror)')"),
                  "Operation not permitted");
}

TEST_P(SandboxTest, RefusesAWorkingDirectoryThatWouldUndoIt) {
  const ScopedFile key("/home/alice/.ssh/test_key", "secret", "alice");
  for (const char* directory :
       {"/", "/home", "/home/alice", "/home/alice/.ssh", "/tmp", "/run", "/var/lib"}) {
    ExpectRefusal(RunIn("sandbox", "true", directory), "cannot be a sandbox's working directory");
    MustShell(absl::StrCat("ln -sfn ", directory, " ", work_ / "link"), "alice");
    ExpectRefusal(RunIn("sandbox", "true", work_ / "link"),
                  "cannot be a sandbox's working directory");
  }
}

TEST_P(SandboxTest, SwappingTheWorkingDirectoryForALinkGainsNothing) {
  const ScopedFile key("/home/alice/.ssh/test_key", "secret", "alice");
  Process swapper({.argv = {"python3", "-uc", R"(
import ctypes, os, time
os.mkdir("a"); os.symlink(os.path.expanduser("~/.ssh"), "b"); print("swapping")
while ctypes.CDLL(None).renameat2(-100, b"a", -100, b"b", 2) == 0: time.sleep(0.0005))"},
                   .user = "alice",
                   .cwd = work_.path()});
  swapper.Expect("swapping");
  const auto try_from = [&](const char* name) {
    const Finished run =
        RunIn("sandbox", "cat test_key ../*/test_key ~/.ssh/test_key || touch mark", work_ / name);
    EXPECT_LACKS(run.out, "secret");
    return run.status;
  };
  for (int i = 0; i < 20; ++i) try_from("a");
  swapper.Signal(SIGKILL);
  swapper.Wait();
  // At rest, one is the directory and the other the link.
  EXPECT_EQ((std::set{try_from("a"), try_from("b")}), (std::set{0, 125}));
  EXPECT_FALSE(Exists("/home/alice/.ssh/mark"));
}

TEST_P(SandboxTest, IsRefusedWhereUserNamespacesAreOff) {
  const std::string limit = "/proc/sys/user/max_user_namespaces";
  const Afterwards restore("echo " + OutputOf({.argv = {"cat", limit}}) + " > " + limit);
  MustShell("echo 0 > " + limit);
  ExpectRefusal(RunIn("sandbox", "touch ran"), "cannot make a user namespace");
  EXPECT_FALSE(Exists(work_ / "ran"));
}

TEST_P(SandboxTest, ReportsSignalsAndStopsTruly) {
  const Args options = In("sandbox");
  const std::string id = Spawn("echo READY; exec sleep 600", options);
  AwaitOutput(id, "READY");
  PtyctlOk({"write", id, "\x03"});
  EXPECT_EQ(AwaitEnd(id)["exitSignal"], "SIGINT");
  EXPECT_EQ(PtyctlJson({"stop", Spawn("exec sleep 600", options)})["result"], "stopped");
}

TEST_P(SandboxTest, AProfileCanShowAndHideMore) {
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

TEST_P(SandboxTest, AProtectedPathCannotBeMovedOutOfItsRule) {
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

TEST_P(SandboxTest, ClosingAParentDoesNotLiftARule) {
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

TEST_P(SandboxTest, AClosedHomeRefusesOnlyTheRulesInsideIt) {
  const Afterwards reopen("chmod " + OutputOf({.argv = {"stat", "-c%a", "/home/alice"}}) +
                          " /home/alice");
  const auto list_home = [&] {
    Args args = In("sandbox", elsewhere_.path());
    args.insert(args.begin(), "run");
    args.insert(args.end(), {"ls", "-A", "/home/alice"});
    Command run = PtyctlCommand(args);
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

TEST_P(SandboxTest, AnothersClosedDirectoryStaysHiddenOnceItOpens) {
  MustShell("install -d -o bob -m 700 " + elsewhere_ / "bobs");
  PutFile(elsewhere_ / "bobs/secret", "text", "bob");
  UseSandbox("hidden = ['" + elsewhere_ / "bobs/secret" + "']");
  const std::string id =
      Spawn("echo READY; read line; cat " + elsewhere_ / "bobs/secret", In("sandbox"));
  AwaitOutput(id, "READY");
  MustShell("chmod 755 " + elsewhere_ / "bobs");
  PtyctlOk({"write", id, "\r"});
  EXPECT_EQ(AwaitEnd(id)["exitCode"], 1);
}

TEST_P(SandboxTest, ARuleThatCannotBeFollowedRefusesTheSpawn) {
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

TEST_P(SandboxTest, ALinkOnTheWayToAHiddenPathCannotBeSwapped) {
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

TEST_P(SandboxTest, AReadOnlyPathStaysSoAsTheWorkingDirectory) {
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

TEST_P(SandboxTest, AListedProgramMayLieBehindRootsLink) {
  UsePolicy(
      DefaultProfileWith("programs = ['/bin/ls', '/bin/sh']\nenvironment = []\nsandbox = {}"));
  for (const char* program : {"ls", "/bin/ls", "/usr/bin/ls"}) {
    PtyctlOk({"policy", "explain", "--cwd", work_.path(), program});
    EXPECT_EQ(PtyctlOk({"run", "--cwd", work_.path(), program, "-d"}), ".");
  }
  EXPECT_EQ(PtyctlOk({"run", "--cwd", work_.path(), "sh", "-c", "echo ran"}), "ran");
  ExpectRefusal(Ptyctl({"run", "--cwd", work_.path(), "cat"}), "not an allowed program");
}

TEST_P(SandboxTest, FiltersPairsOfSocketsToo) {
  const std::string script = R"(python3 -c 'from socket import *
socketpair(AF_UNIX)
try: socketpair(AF_PACKET, SOCK_RAW)
except OSError as error: print(error.strerror)')";
  EXPECT_EQ(Sandboxed(script), "Address family not supported by protocol\n");
  EXPECT_NE(RunIn("default", script).out, Sandboxed(script));
}

TEST_P(SandboxTest, HidesServicesSocketsEvenWithoutLandlock) {
  Sandboxed("dpkg-query --show dpkg");
  UseSandbox("landlock = false");
  for (const char* parent : {"/var/lib", "/var/spool"}) {
    const TempDir service("alice", parent);
    Process listener(Listener("AF_UNIX", "'" + service / "socket" + "'"));
    listener.ReadLine();
    ExpectBlocked(ConnectToPath(service / "socket"));
  }
}

TEST_P(SandboxTest, ASharedPathCannotBeTurnedIntoALink) {
  UseSandbox("writable = ['" + elsewhere_ / "cache" + "']");
  MustShell("ln -s ~ " + elsewhere_ / "cache", "alice");
  ExpectRefusal(RunIn("sandbox", "true"), "cannot follow a user's link");
}

TEST_P(SandboxTest, NetworkDoesNotIncludeAbstractSockets) {
  UseSandbox("network = true");
  if (KernelsLandlock() < 6) return ExpectRefusal(RunIn("sandbox", "true"), "needs Linux 6.12");
  Process tcp(Listener("AF_INET", "('127.0.0.1', 0)"));
  Sandboxed(ConnectTo("AF_INET", tcp.ReadLine()));
  Process abstract(Listener("AF_UNIX", "'\\0ptyd-test'"));
  ExpectBlocked(ConnectTo("AF_UNIX", abstract.ReadLine()));
}

// Which of the two happens depends on the kernel, as docs/security.md says.
TEST_P(SandboxTest, AVisibleSocketIsOutOfReachFromLandlock9OrOnceHidden) {
  Process listener(Listener("AF_UNIX", "'" + elsewhere_ / "socket" + "'"));
  listener.ReadLine();
  const std::string connect = ConnectToPath(elsewhere_ / "socket");
  EXPECT_EQ(RunIn("sandbox", connect).status, KernelsLandlock() >= 9 ? 1 : 0);
  UseSandbox("writable = ['" + elsewhere_.path() + "']");
  Sandboxed(connect);
  UseSandbox("landlock = false\nhidden = ['" + elsewhere_ / "socket" + "']");
  ExpectBlocked(connect);
}

TEST_P(SandboxTest, ALaterMountOfTheHostsDoesNotAppearWritable) {
  const std::string id = Spawn("echo READY; read line; touch " + elsewhere_ / "x", In("sandbox"));
  AwaitOutput(id, "READY");
  MustShell("mount -t tmpfs -o mode=777 tmpfs " + elsewhere_.path());
  const Afterwards unmount("umount " + elsewhere_.path());
  PtyctlOk({"write", id, "\r"});
  EXPECT_EQ(AwaitEnd(id)["exitCode"], 1);
}

}  // namespace
}  // namespace ptyd::test
