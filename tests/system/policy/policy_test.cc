#include <list>

#include "absl/strings/str_cat.h"
#include "tests/support/connection.h"
#include "tests/system/policy/fixture.h"

namespace ptyd::test {
namespace {

using PolicyTest = SystemTest;

constexpr char kPolicyFile[] = "/etc/ptyd/policy.toml";

wire::Request Sleeper(const std::string& owner = "") {
  wire::Request request = SpawnRequest({"sleep", "600"});
  request.set_owner(owner);
  return request;
}

TEST_F(PolicyTest, TheShippedProfilesNameTheirUnits) {
  EXPECT_TRUE(StatusOf(Spawn("true"))["unitName"].text().starts_with("pty-"));
  const Json opencode = StatusOf(Spawn("true", {"--profile", "opencode"}));
  EXPECT_TRUE(opencode["unitName"].text().starts_with("opencode-pty-"));
  EXPECT_EQ(opencode["profile"], "opencode");
}

TEST_F(PolicyTest, AConfinedUserHasOneProfile) {
  UsePolicy(DefaultProfileWith("[profiles.jail]\nconfine = ['@bob']"));
  EXPECT_EQ(StatusOf(Spawn("true", {}, "bob"), "bob")["profile"], "jail");
  ExpectRefusal(Ptyctl({"run", "--profile", "default", "true"}, "bob"), "profiles.jail.confine");
  ExpectRefusal(Ptyctl({"run", "--profile", "jail", "true"}), "profiles.jail.allow");
}

TEST_F(PolicyTest, DirectoriesAreCheckedAsEntered) {
  const TempDir top;
  MustShell("cd " + top.path() +
                "; mkdir -p ok/deep ok2; ln -s /etc ok/out; ln -s ok/deep in; ln -s /usr swapped",
            "alice");
  UsePolicy(DefaultProfileWith("directories = ['" + top / "ok" + "', '" + top / "swapped" + "']"));
  EXPECT_EQ(PtyctlOk({"run", "--cwd", top / "in", "pwd"}), top / "ok/deep");
  EXPECT_EQ(Ptyctl({"policy", "explain", "--cwd", top / "in", "pwd"}).status, 0);
  for (const char* place : {"ok2", "ok/..", "ok/out", "swapped"}) {
    ExpectRefusal(Ptyctl({"run", "--cwd", top / place, "pwd"}), "profiles.default.directories");
    EXPECT_EQ(Ptyctl({"policy", "explain", "--cwd", top / place, "pwd"}).status, 1) << place;
  }
}

TEST_F(PolicyTest, ProgramsAreCheckedAsResolved) {
  const TempDir bin;
  MustShell("cd " + bin.path() + "; ln -s /bin/sh cat; ln -s /usr/bin/cat alias; cp /bin/cat copy",
            "alice");
  UsePolicy(DefaultProfileWith("programs = ['/bin/cat']\nenvironment = ['PATH']"));
  EXPECT_EQ(PtyctlOk({"run", "cat", "/dev/null"}), "");
  EXPECT_EQ(Ptyctl({"policy", "explain", "cat"}).status, 0);
  EXPECT_TRUE(PtyctlOk({"run", bin / "alias", "/proc/self/cmdline"}).starts_with("/bin/cat"));
  for (const Args& trick : {Args{"sh"}, {"--env", "PATH=" + bin.path(), "cat"}, {bin / "copy"}}) {
    Args run = {"run"};
    Args explain = {"policy", "explain"};
    run.insert(run.end(), trick.begin(), trick.end());
    explain.insert(explain.end(), trick.begin(), trick.end());
    ExpectRefusal(Ptyctl(run), "profiles.default.programs");
    EXPECT_CONTAINS(Ptyctl(explain).out, "is not an allowed program");
  }
  EXPECT_EQ(Ptyctl({"run", "no-such-program"}).status, 127);
}

TEST_F(PolicyTest, OnlyListedVariablesGetThrough) {
  UsePolicy(
      DefaultProfileWith("environment = ['KEEP_*']\nunset_environment = ['KEEP_NOT']\n"
                         "set_environment.KEEP_FIXED = 'root'"));
  EXPECT_EQ(PtyctlOk({"run", "--env", "KEEP_A=a", "--env", "KEEP_NOT=b", "--env", "KEEP_FIXED=c",
                      "--env", "OTHER=d", "--env", "HOME=/e", "sh", "-c",
                      "echo $KEEP_A $KEEP_NOT $KEEP_FIXED $OTHER $HOME"}),
            "a root /home/alice");
}

TEST_F(PolicyTest, ACeilingAppliesUnlessLowered) {
  UsePolicy(DefaultProfileWith("limits.timeout = '1s'"));
  EXPECT_EQ(Ptyctl({"run", "sleep", "600"}).status, 124);
  ExpectRefusal(Ptyctl({"run", "--timeout", "2s", "true"}),
                "above the ceiling of 1s (profiles.default.limits.timeout)");
  UsePolicy(DefaultProfileWith("limits.timeout = '1h'"));
  EXPECT_EQ(Ptyctl({"run", "--timeout", "500ms", "sleep", "600"}).status, 124);
}

// Which of the two happens depends on the host's cgroups.
TEST_F(PolicyTest, ALimitIsEnforcedOrRefused) {
  const std::string controllers = Contents("/sys/fs/cgroup/cgroup.controllers");
  for (const Args& limit : {Args{"--memory", "67108864", "memory", "memory.max"},
                            {"--tasks", "17", "pids", "pids.max"},
                            {"--cpu", "50", "cpu ", "cpu.max"}}) {
    const Finished run =
        Ptyctl({"run", limit[0], limit[1], "sh", "-c",
                "cat /sys/fs/cgroup$(sed -n 's/^0:://p' /proc/self/cgroup)/" + limit[3]});
    if (Contains(controllers, limit[2])) {
      EXPECT_TRUE(run.out.starts_with(limit[1])) << run;
    } else {
      ExpectRefusal(run, "controller");
    }
  }
}

TEST_F(PolicyTest, AHundredSpawnsAgainstAQuotaOfFiveStartFive) {
  UsePolicy(DefaultProfileWith("[quotas]\nsessions_per_user = 5"));
  std::list<Connection> callers;
  for (int i = 0; i < 100; ++i) callers.emplace_back(daemon().socket_path(), "alice");
  std::vector<uint64_t> ids;
  for (Connection& caller : callers) ids.push_back(caller.Send(Sleeper()));
  int started = 0;
  auto id = ids.begin();
  for (Connection& caller : callers) {
    const wire::Reply reply = caller.Receive(*id++);
    started += reply.has_session() ? 1 : 0;
    EXPECT_TRUE(reply.has_session() || reply.error().reason() == wire::Error::LIMIT_REACHED);
  }
  EXPECT_EQ(started, 5);
  EXPECT_EQ(OutputOf({.argv = {"pgrep", "-cxu", "alice", "sleep"}}), "5");
  EXPECT_EQ(PtyctlOk({"run", "echo", "room"}, "bob"), "room");
}

TEST_F(PolicyTest, OwnersAndTheHostHaveQuotasToo) {
  UsePolicy(DefaultProfileWith("[quotas]\nsessions_per_owner = 1\nsessions_per_host = 3"));
  Connection alice(daemon().socket_path(), "alice");
  const std::string first = alice.Call(Sleeper("one")).session().id();
  EXPECT_EQ(alice.Ask(Sleeper("one")).error().reason(), wire::Error::LIMIT_REACHED);
  alice.Call(Sleeper("two"));
  alice.Call(Sleeper());
  EXPECT_EQ(Ptyctl({"run", "true"}, "bob").status, 125);
  PtyctlOk({"rm", first});
  EXPECT_EQ(Ptyctl({"run", "true"}, "bob").status, 0);
}

TEST_F(PolicyTest, ConnectionsAndSpawnRateAreBoundedForEachUser) {
  UsePolicy(DefaultProfileWith(
      "[quotas]\nconnections_per_user = 1\nspawns_per_second = 1\nspawn_burst = 2"));
  Connection alice(daemon().socket_path(), "alice");
  ExpectRefusal(Ptyctl({"check"}), "connections");
  const uint64_t ids[] = {alice.Send(Sleeper()), alice.Send(Sleeper()), alice.Send(Sleeper()),
                          alice.Send(Sleeper())};
  EXPECT_TRUE(alice.Receive(ids[1]).has_session());
  EXPECT_CONTAINS(alice.Receive(ids[3]).error().message(), "spawn rate");
  EXPECT_EQ(Ptyctl({"run", "true"}, "bob").status, 0);
}

TEST_F(PolicyTest, RunsAsAnotherAccountOnTheCallersBehalf) {
  UsePolicy(
      DefaultProfileWith("[profiles.lent]\nallow = ['alice']\nrun_as = 'carol'\n"
                         "quotas.sessions_per_user = 1\n"
                         "[profiles.member]\nallow = ['alice']\nrun_as = 'bob'"));
  const std::string id = Spawn("echo $(id -Gn) $HOME [$SECRET] > $(tty); echo END; exec sleep 600",
                               {"--profile", "lent", "--cwd", "/", "--env", "SECRET=x"});
  EXPECT_EQ(AwaitOutput(id, "\r\nEND"), "carol /home/carol []");
  EXPECT_EQ(StatusOf(id)["uid"], LookUp("alice").uid);
  EXPECT_EQ(Ptyctl({"run", "--profile", "lent", "--cwd", "/", "true"}).status, 125);
  EXPECT_EQ(PtyctlJson({"stop", id})["result"], "stopped");
  ExpectRefusal(Ptyctl({"run", "--profile", "lent", "true"}, "bob"), "profiles.lent.allow");
  ExpectRefusal(Ptyctl({"run", "--profile", "member", "true"}), "in the group ptyd");
}

TEST_F(PolicyTest, AReloadAppliesToNewSessionsAndABrokenOneChangesNothing) {
  UsePolicy(DefaultProfileWith(""));
  const std::string old_session = Spawn("exec sleep 600");
  const pid_t pid = daemon().pid();
  PutFile(kPolicyFile, DefaultProfileWith("unit_prefix = 'new'"));
  Systemctl({"reload", "ptyd"});
  EXPECT_TRUE(StatusOf(Spawn("true"))["unitName"].text().starts_with("new-"));

  PutFile(kPolicyFile, DefaultProfileWith("unit_prefx = 'newer'"));
  EXPECT_NE(Shell("systemctl reload ptyd").status, 0);
  EXPECT_TRUE(Eventually([] {
    return Contains(Shell("journalctl -u ptyd -n 20").out,
                    "policy.toml:3: profiles.default.unit_prefx: unknown key");
  }));
  EXPECT_TRUE(StatusOf(Spawn("true"))["unitName"].text().starts_with("new-"));
  EXPECT_EQ(StatusOf(old_session)["state"], "running");
  EXPECT_EQ(daemon().pid(), pid);
}

TEST_F(PolicyTest, BrokenAtStartItServesOldSessionsAndStartsNoNewOnes) {
  const std::string id = Spawn("read line; echo got-$line; exec sleep 600");
  UsePolicy(DefaultProfileWith("oops"));
  ExpectRefusal(Ptyctl({"check"}), "/etc/ptyd/policy.toml:3: ");
  ExpectRefusal(Ptyctl({"run", "true"}), "/etc/ptyd/policy.toml:3: ");
  PtyctlOk({"write", "--enter", id, "it"});
  AwaitOutput(id, "got-it");
  EXPECT_EQ(PtyctlJson({"stop", id})["result"], "stopped");

  PutFile(kPolicyFile, DefaultProfileWith(""));
  Systemctl({"reload", "ptyd"});
  EXPECT_EQ(Ptyctl({"run", "true"}).status, 0);
}

TEST_F(PolicyTest, APolicyThatIsMissingOrNotRootsAloneIsBroken) {
  for (const char* damage : {"chown alice", "chmod g+w", "rm"}) {
    UsePolicy(DefaultProfileWith(""));
    MustShell(absl::StrCat(damage, " ", kPolicyFile));
    daemon().Restart();
    ExpectRefusal(Ptyctl({"run", "true"}), kPolicyFile);
    ExpectRefusal(Ptyctl({"policy", "check"}), kPolicyFile);
  }
}

TEST_F(PolicyTest, CheckReadsAFileWithTheCallersRights) {
  const TempDir directory;
  EXPECT_CONTAINS(PtyctlOk({"policy", "check"}, "carol"), "default, opencode, sandbox");
  PutFile(directory / "typo", DefaultProfileWith("confine = ['alcie']"));
  EXPECT_CONTAINS(Ptyctl({"policy", "check", directory / "typo"}).err, "\"alcie\" is not known");
  PutFile(directory / "secret", DefaultProfileWith(""), "root", 0600);
  ExpectRefusal(Ptyctl({"policy", "check", directory / "secret"}), "Permission denied");
}

// Otherwise a policy could pass a reload, and stop all spawns at the next start.
TEST_F(PolicyTest, CheckAndTheDaemonAgreeOnWhatTheFdStoreHolds) {
  UsePolicy(DefaultProfileWith("[quotas]\nsessions_per_host = 4000"));
  PtyctlOk({"policy", "check"});
  PtyctlOk({"check"});
  UsePolicy(DefaultProfileWith("[quotas]\nsessions_per_host = 4001"));
  const std::string fault =
      "policy.toml:4: quotas.sessions_per_host: 4001 sessions would not fit systemd's fd store: "
      "with FileDescriptorStoreMax=" +
      daemon().Property("ptyd.service", "FileDescriptorStoreMax");
  ExpectRefusal(Ptyctl({"policy", "check"}), fault);
  ExpectRefusal(Ptyctl({"check"}), fault);
}

TEST_F(PolicyTest, AFileFromWindowsJustWorks) {
  UsePolicy("\uFEFF[profiles.crlf]\r\ndefault_for = ['*']\r\n");
  EXPECT_EQ(StatusOf(Spawn("true"))["profile"], "crlf");
}

TEST_F(PolicyTest, ExplainNamesTheRulesAndStartsNothing) {
  const Json allowed = PtyctlJson({"policy", "explain", "--", "touch", "explained"});
  EXPECT_EQ(allowed["allowed"], true);
  EXPECT_EQ(allowed["findings"][0]["rule"], "profiles.default.default_for");
  EXPECT_FALSE(Exists("/home/alice/explained"));
  const Finished refused = Ptyctl({"policy", "explain", "--profile", "sandbox", "--", "make"});
  EXPECT_EQ(refused.status, 1);
  EXPECT_CONTAINS(refused.out, "home directory (profiles.sandbox.sandbox)");
}

TEST_F(PolicyTest, TheUnitsAreSoundAndHardened) {
  for (const char* manager : {"--system", "--user"}) {
    const TempDir runtime("root");
    const Finished verify = Execute(
        {.argv = {"systemd-analyze", manager, "verify", "--man=no", "ptyd.service", "ptyd.socket"},
         .env = {"XDG_RUNTIME_DIR=" + runtime.path()}});
    EXPECT_EQ(verify.status, 0) << manager;
    EXPECT_EQ(verify.out + verify.err, "") << manager;
  }
  // An exposure of 2.0.
  const Finished security = Shell("systemd-analyze security --threshold=20 ptyd.service");
  EXPECT_EQ(security.status, 0) << security;
}

}  // namespace
}  // namespace ptyd::test
