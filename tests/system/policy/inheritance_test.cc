// A command has the resource limits, niceness and login uid that it would have had if its caller
// had run it.

#include <csignal>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tests/system/policy/fixture.h"

namespace ptyd::test {
namespace {

constexpr char kLimitsFile[] = "/etc/security/limits.d/test.conf";
constexpr char kShowLimits[] = "cat /proc/self/limits; nice";

// Arguments: the daemon's socket, a socket to listen on, and a `cat`. A child connects to the
// daemon and becomes that cat. This prints its pid, and relays one client over its connection.
constexpr char kRelay[] = R"(
import select, socket, subprocess, sys
daemon, listener = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
listener.bind(sys.argv[2]); listener.listen()
caller = subprocess.Popen(sys.argv[3], preexec_fn=lambda: daemon.connect(sys.argv[1]),
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
caller.stdin.write(b"?"); caller.stdout.read(1); print(caller.pid, flush=True)
client = listener.accept()[0]
while data := (ready := select.select([client, daemon], [], [])[0][0]).recv(65536):
    (client if ready is daemon else daemon).sendall(data)
)";

// A connection of alice's whose process a test can change before ptyctl uses it, once.
class BorrowedConnection {
 public:
  explicit BorrowedConnection(const Daemon& daemon, const std::string& cat = "cat",
                              const Args& wrapper = {})
      : relay_(RelayCommand(wrapper, daemon, cat)), pid_(std::stoi(relay_.ReadLine())) {}

  pid_t pid() const { return pid_; }

  Finished Run(Args args) const {
    args.insert(args.begin(), {"ptyctl", "--socket", directory_ / "socket", "run"});
    return Execute({.argv = args, .user = "alice"});
  }

 private:
  Command RelayCommand(Args argv, const Daemon& daemon, const std::string& cat) const {
    argv.insert(argv.end(),
                {"python3", "-c", kRelay, daemon.socket_path(), directory_ / "socket", cat});
    return {.argv = argv, .user = "alice"};
  }

  TempDir directory_;
  Process relay_;
  pid_t pid_;
};

class InheritanceFixture : public SystemTest {
 protected:
  // `ptyctl run`, for a shell to run.
  std::string RunOf(const std::string& script, const std::string& options = "") {
    return absl::StrCat(absl::StrJoin(PtyctlCommand({"run"}).argv, " "), " ", options,
                        " -- sh -c '", script, "'");
  }

  static std::string AsAlice(const std::string& script) {
    return OutputOf({.argv = {"bash", "-ec", script}, .user = "alice"});
  }

  // Through PAM, as at a login.
  static std::string LoggedIn(const std::string& user, const std::string& script) {
    return OutputOf({.argv = {"runuser", user, "-c", script}, .cwd = "/"});
  }

  void LendCarolToAlice() {
    UsePolicy(DefaultProfileWith("[profiles.lent]\nallow = ['alice']\nrun_as = 'carol'"));
  }
};

using InheritanceTest = InheritanceFixture;

class InheritanceModeTest : public InheritanceFixture, public testing::WithParamInterface<Mode> {
 protected:
  Mode mode() const override { return GetParam(); }
};
INSTANTIATE_TEST_SUITE_P(, InheritanceModeTest, AllModes(), testing::PrintToStringParamName());

TEST_P(InheritanceModeTest, ACommandHasItsCallersLimitsAndNiceness) {
  const std::string caller =
      "ulimit -Sn 4096; ulimit -Hn 5000; ulimit -t 300 -c 7 -f 9000 -l 32 -s 4096 -u 900 -q 1000 "
      "-i 500 -x 50 -m 70000 -R 80000; nice -n 10 ";
  EXPECT_EQ(AsAlice(caller + RunOf(kShowLimits)), AsAlice(caller + "sh -c '" + kShowLimits + "'"));
}

TEST_P(InheritanceModeTest, ACommandKnowsItsLoginName) {
  EXPECT_EQ(PtyctlOk({"run", "logname"}), "alice");
}

TEST_P(InheritanceModeTest, TinyLimitsBindTheCommandAndNotItsLaunch) {
  const TempDir work;
  PutFile(work / "show.c", R"(#include <stdio.h>
    #include <sys/resource.h>
    int main() {
      int kinds[] = {RLIMIT_NOFILE, RLIMIT_AS, RLIMIT_FSIZE, RLIMIT_NPROC, RLIMIT_STACK};
      struct rlimit limit;
      for (int i = 0; i < 5 && !getrlimit(kinds[i], &limit); ++i) printf("%lu ", limit.rlim_max);
    })");
  MustShell("cd " + work.path() + "; gcc -static -o show show.c");
  const auto run = [&](const char* profile, const char* program) {
    const BorrowedConnection caller(daemon());
    MustShell(absl::StrCat("prlimit --nofile=3 --as=2000000 --fsize=0 --nproc=1 --stack=65536 -p",
                           caller.pid()),
              "alice");
    return caller.Run({"--profile", profile, "--cwd", work.path(), program});
  };
  for (const char* profile : {"default", "sandbox"}) {
    const Finished shown = run(profile, "./show");
    EXPECT_EQ(shown.out, "3 2000000 0 1 65536 ") << shown;
    EXPECT_EQ(run(profile, "./missing").status, 127);
  }
}

TEST_P(InheritanceModeTest, AConnectionThatOutlivesItsProcessKeepsThatOnesLimits) {
  const BorrowedConnection caller(daemon(), "cat", {"prlimit", "--nofile=300"});
  // The daemon looks at alice's processes in order, so after this it has looked at that one.
  StatusOf(Spawn("exec sleep 300"));
  kill(caller.pid(), SIGKILL);
  ASSERT_TRUE(Eventually([&] { return !IsAlive(caller.pid()); }));
  const Finished shown = caller.Run({"--", "sh", "-c", "ulimit -Hn"});
  EXPECT_EQ(shown.out, "300\n") << shown;
}

TEST_F(InheritanceTest, AnOperatorsHardLimitsAreNotLifted) {
  const ScopedFile limits(kLimitsFile, "bob hard nofile 512\nbob hard cpu 5\n");
  EXPECT_EQ(LoggedIn("bob", RunOf("ulimit -Hn; ulimit -Ht")), "512\n300");
}

TEST_F(InheritanceTest, HiddenProcessesAreNoObstacle) {
  MustShell("mount -o remount,hidepid=2,gid=4 /proc");
  const Afterwards restore("mount -o remount,hidepid=0,gid=0 /proc");
  daemon().Restart();
  EXPECT_EQ(AsAlice("ulimit -n 77; " + RunOf("ulimit -n")), "77");
}

TEST_F(InheritanceTest, ACallerThatBecameSetuidGetsNoMoreThanItsAccount) {
  const ScopedFile limits(kLimitsFile, "alice hard nofile 512\n");
  const TempDir bin("root", "/srv");
  MustShell("install -m 4755 /bin/cat " + bin / "cat");
  const Args show = {"sh", "-c", "ulimit -Hn"};
  EXPECT_EQ(BorrowedConnection(daemon(), bin / "cat").Run(show).out, "512\n");
  EXPECT_EQ(BorrowedConnection(daemon()).Run(show).out, Shell("ulimit -Hn").out);
}

TEST_F(InheritanceTest, TheLoginUidIsTheCallersEvenAsAnotherAccount) {
  LendCarolToAlice();
  EXPECT_EQ(AsAlice(RunOf("logname", "--profile lent --cwd /")), "alice");
  EXPECT_EQ(AsAlice("echo -n $(id -u bob) > /proc/self/loginuid; " + RunOf("logname")), "bob");
}

TEST_F(InheritanceTest, ALentAccountHasTheLimitsThatPamGivesIt) {
  LendCarolToAlice();
  const ScopedFile first(kLimitsFile, R"(
    carol   hard  nofile   700   # beats the group and the wildcard, wherever they stand
    @carol  hard  nofile   800
    *       -     nofile   900
    *       -     cpu      7
    @carol  soft  cpu      6
    @carol  soft  fsize    100
    *       -     fsize    200
    carol   HARD  Stack    4096
    1000:   -     locks    44
    :0      -     locks    55
    @1000:  -     msgqueue 3000
    @ptyd   -     msgqueue 1
    alice   -     nproc    5000
    carol   -     rss      nonsense
    carol   -     data     unlimited
    carol   -     priority 4)");
  const ScopedFile second("/etc/security/limits.d/z.conf", "carol hard nofile 600");
  const ScopedFile ignored("/etc/security/limits.d/z.conf.old", "carol hard nofile 1");
  const std::string show = "prlimit --raw -n -t -f -s -x -q -m -d; nice";
  const std::string lent = AsAlice("ulimit -n 300; " + RunOf(show, "--profile lent --cwd /"));
  EXPECT_EQ(lent, LoggedIn("carol", show));
  EXPECT_CONTAINS(lent, " 600 600 ");
  EXPECT_EQ(AsAlice("nice -n 9 " + RunOf("nice", "--profile lent --cwd /")), "9");
}

TEST_F(InheritanceTest, ALentAccountWhoseLimitsCannotBeReadIsNotLent) {
  LendCarolToAlice();
  const Afterwards remove(absl::StrCat("rm ", kLimitsFile));
  MustShell(absl::StrCat("ln -s test.conf ", kLimitsFile));
  ExpectRefusal(Ptyctl({"run", "--profile", "lent", "--cwd", "/", "true"}), kLimitsFile);
}

TEST_F(InheritanceTest, OverSshTheLimitsAreThoseOfTheRemoteLogin) {
  const ScopedFile limits(kLimitsFile, "bob hard nofile 512\nbob - priority 3\n");
  const TempDir keys;
  AsAlice("ssh-keygen -q -t ed25519 -N '' -f " + keys / "key");
  const ScopedFile admitted("/home/bob/.ssh/authorized_keys", Contents(keys / "key.pub"), "bob");
  const ScopedFile config("/home/alice/.ssh/config",
                          "StrictHostKeyChecking accept-new\nIdentityFile " + keys / "key",
                          "alice");
  daemon();
  EXPECT_EQ(AsAlice("ptyctl -H bob@127.0.0.1 run -- sh -c 'ulimit -Hn; nice; logname'"),
            "512\n3\nbob");
}

}  // namespace
}  // namespace ptyd::test
