// `check`, `policy check` and a reload name what a valid policy cannot do on this host.

#include "tests/system/policy/fixture.h"

namespace ptyd::test {
namespace {

class ReadinessTest : public SystemTest {
 protected:
  void ExpectNotReady(const std::string& cause) {
    const Finished check = Ptyctl({"check"});
    ExpectRefusal(check, cause);
    EXPECT_LACKS(check.out, "ready");
    EXPECT_EQ(Ptyctl({"--json", "check"}).status, 125);
    ExpectRefusal(Ptyctl({"run", "--cwd", work_.path(), "true"}), cause);
  }

  void ExpectReadyDespite(const std::string& problem, const std::string& user = "alice") {
    const std::string report = PtyctlOk({"check"}, user);
    EXPECT_CONTAINS(report, "ready");
    EXPECT_CONTAINS(report, problem);
  }

  void ExpectNamedAtAReload(const std::string& problem) {
    EXPECT_CONTAINS(Ptyctl({"policy", "check"}).err, problem);
    const std::string journal = "journalctl -u ptyd --cursor-file " + work_ / "cursor";
    MustShell("journalctl --sync; " + journal + " -n 1; systemctl reload ptyd");
    std::string logged;
    EXPECT_TRUE(Eventually([&] { return Contains(logged += Shell(journal).out, problem); }));
  }

  TempDir work_;
};

TEST_F(ReadinessTest, AConfinedGroupThatDoesNotExistIsNamedUntilItDoes) {
  UsePolicy(DefaultProfileWith("[profiles.jail]\nconfine = ['@inmates']"));
  const std::string problem = "\"@inmates\" is not known";
  ExpectNotReady(problem);
  ExpectReadyDespite(problem, "root");
  ExpectNamedAtAReload(problem);
  MustShell("groupadd inmates");
  const Afterwards remove("groupdel inmates");
  EXPECT_LACKS(PtyctlOk({"check"}), "Problem");
}

TEST_F(ReadinessTest, PolicyCheckNamesPathsThatDoNotExist) {
  const std::string draft = work_ / "draft.toml";
  PutFile(draft,
          "[profiles.a]\nallow = ['*']\nenvironment = []\nprograms = ['/bin/sh', '/bin/mkae']\n"
          "sandbox = {writable = ['/var/tmp', '/srv/wrok', '~/new'], hidden = ['/srv/secerts']}");
  const Finished check = Ptyctl({"policy", "check", draft});
  EXPECT_EQ(check.status, 0);
  const std::string warning = draft + ": warning: ";
  EXPECT_EQ(check.err, warning + "/bin/mkae does not exist (profiles.a.programs)\n" + warning +
                           "/srv/wrok does not exist (profiles.a.sandbox.writable)\n" + warning +
                           "/srv/secerts does not exist (profiles.a.sandbox.hidden)\n");
}

// Which of the two happens depends on the host's cgroups.
TEST_F(ReadinessTest, ALimitWorksOrIsNamed) {
  UsePolicy(DefaultProfileWith("limits.memory = '2G'"));
  if (Contains(Contents("/sys/fs/cgroup/cgroup.controllers"), "memory")) {
    EXPECT_LACKS(PtyctlOk({"check"}), "Problem");
    EXPECT_EQ(Ptyctl({"policy", "check"}).err, "");
  } else {
    ExpectNotReady("profiles.default.limits.memory");
    ExpectNamedAtAReload("profiles.default.limits.memory");
  }
}

TEST_F(ReadinessTest, ASandboxWithoutUserNamespacesIsNamed) {
  const std::string limit = "/proc/sys/user/max_user_namespaces";
  const Afterwards restore("echo " + OutputOf({.argv = {"cat", limit}}) + " > " + limit);
  MustShell("echo 0 > " + limit);
  ExpectReadyDespite("the profile sandbox: the sandbox cannot make a user namespace");
  ExpectNamedAtAReload("max_user_namespaces is 0 (profiles.sandbox.sandbox)");
  UsePolicy(DefaultProfileWith("sandbox = {}"));
  ExpectNotReady("cannot make a user namespace");
}

TEST_F(ReadinessTest, ASandboxIsReallyBuilt) {
  MustShell("ln -s /etc " + work_ / "link", "alice");
  UsePolicy(DefaultProfileWith("sandbox.writable = ['" + work_ / "link" + "']"));
  ExpectNotReady("cannot follow a user's link");
}

TEST_F(ReadinessTest, RulesAboutTheCommandDoNotFailATrial) {
  UsePolicy(DefaultProfileWith(
      "directories = ['~/none']\nprograms = ['/bin/ls']\nenvironment = []\nsandbox = {}\n"
      "[profiles.bobs]\nallow = ['bob']\n[profiles.lent]\nallow = ['alice']\nrun_as = 'carol'"));
  EXPECT_LACKS(PtyctlOk({"check"}), "Problem");
}

TEST_F(ReadinessTest, WithoutADefaultOneWorkingProfileIsEnough) {
  UsePolicy("[profiles.only]\nallow = ['bob']");
  ExpectNotReady("you have no default profile");
  ExpectReadyDespite("you have no default profile", "bob");
}

class ReadinessModeTest : public ModeTest {};
INSTANTIATE_TEST_SUITE_P(, ReadinessModeTest, AllModes(), testing::PrintToStringParamName());

TEST_P(ReadinessModeTest, TrialsLeaveNothingAndEvictNothing) {
  UsePolicy(DefaultProfileWith("sandbox = {}\nrecording = {}\n[quotas]\nsessions_per_user = 1"));
  const TempDir work;
  const std::string kept = Spawn("true", {"--cwd", work.path()});
  AwaitEnd(kept);
  const auto history = [&] { return Ptyctl({"--json", "history", "-n", "1"}).out; };
  ASSERT_TRUE(mode() != Mode::kSystem || Eventually([&] {
                return Contains(history(), kept) && Contains(history(), "\"end\"");
              }));
  const std::string before = history();
  EXPECT_LACKS(PtyctlOk({"check"}), "Problem");
  const Json sessions = PtyctlJson({"list"});
  ASSERT_EQ(sessions.items().size(), 1);
  EXPECT_EQ(sessions[0]["id"], kept);
  MustShell("journalctl --sync");
  EXPECT_EQ(history(), before);
}

TEST_P(ReadinessModeTest, OnlyTheDefaultProfileDecidesTheVerdict) {
  const std::string broken = "allow = ['alice']\nrun_as = 'nobody-at-all'";
  UsePolicy(DefaultProfileWith("[profiles.other]\n" + broken));
  EXPECT_CONTAINS(PtyctlOk({"check"}), "profiles.other.run_as");
  UsePolicy("[profiles.other]\ndefault_for = ['alice']\n" + broken);
  ExpectRefusal(Ptyctl({"check"}), "profiles.other.run_as");
}

}  // namespace
}  // namespace ptyd::test
