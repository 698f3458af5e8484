// These need the memory, pids and cpu controllers, and a machine that may be hurt: run them only
// through scripts/vm-test.

#include "absl/strings/str_cat.h"
#include "tests/system/sandbox/fixture.h"

namespace ptyd::test {
namespace {

// Both are bounded, so that a limit that fails shows as a failed test.
constexpr char kMemoryHog[] = "exec dd if=/dev/zero of=/dev/null bs=300M count=1";
constexpr char kForkLoop[] = "for i in $(seq 100); do sleep 600 & echo forked $i; done";

// Every test also shows that the daemon and a bystander carry on.
class LimitsTest : public SystemTest {
 protected:
  void SetUp() override { ASSERT_EQ(Shell("systemd-detect-virt").out, "qemu\n"); }

  void StartBystander() {
    daemon_pid_ = daemon().pid();
    bystander_ = Spawn("read line; echo still-$line", {}, "bob");
  }

  void ExpectNoOneElseWasHurt() {
    PtyctlOk({"write", "--enter", bystander_, "here"}, "bob");
    AwaitOutput(bystander_, "still-here", "bob");
    EXPECT_EQ(daemon().pid(), daemon_pid_);
  }

 private:
  pid_t daemon_pid_ = 0;
  std::string bystander_;
};

TEST_F(LimitsTest, AListHasTheMemoryThatTheCgroupIsCharged) {
  // A file in memory is no process's, so only the controller sees it.
  const std::string id = Spawn("head -c 20M /dev/zero >/dev/shm/held; echo held; read _");
  AwaitOutput(id, "held");
  const Json listed = PtyctlJson({"list"})[0];
  EXPECT_GT(listed["memoryBytes"].number(), 20 << 20);
  EXPECT_GT(listed["peakMemoryBytes"].number(), 20 << 20);
  Shell("rm /dev/shm/held");
  EXPECT_LT(PtyctlJson({"list"})[0]["memoryBytes"].number(), 20 << 20);
}

TEST_F(LimitsTest, AMemoryHogEndsAsOomKill) {
  StartBystander();
  EXPECT_EQ(AwaitEnd(Spawn(kMemoryHog, {"--memory", "32M"}))["result"], "oom-kill");
  const std::string in_a_child = absl::StrCat("trap 'exit 0' TERM; (", kMemoryHog, "); sleep 600");
  EXPECT_EQ(AwaitEnd(Spawn(in_a_child, {"--memory", "32M"}))["result"], "oom-kill");
  EXPECT_NE(Ptyctl({"run", "--memory", "32M", "sh", "-c", in_a_child}).status, 0);
  ExpectNoOneElseWasHurt();
}

TEST_F(LimitsTest, AStatusGivesThePeakOfMemory) {
  const Json ended = AwaitEnd(Spawn("exec dd if=/dev/zero of=/dev/null bs=20M count=1"));
  EXPECT_GE(ended["peakMemoryBytes"].number(), 20 << 20);
  EXPECT_LT(ended["peakMemoryBytes"].number(), 60 << 20);
}

TEST_F(LimitsTest, AForkLoopHitsItsTaskLimit) {
  StartBystander();
  const Finished run = Ptyctl({"run", "--tasks", "10", "sh", "-c", kForkLoop});
  EXPECT_CONTAINS(run.out, "forked 9\n");
  EXPECT_LACKS(run.out, "forked 10\n");
  EXPECT_CONTAINS(run.out, "Cannot fork");
  ExpectNoOneElseWasHurt();
}

TEST_F(LimitsTest, SharedLimitsHoldAcrossOneUsersSessions) {
  UsePolicy(DefaultProfileWith("shared_limits = {tasks = 12, memory = '48M', cpu_percent = 80}"));
  StartBystander();
  AwaitOutput(Spawn("for i in 1 2 3 4 5; do sleep 600 & done; echo READY; wait"), "READY");
  const Finished run = Ptyctl({"run", "sh", "-c", kForkLoop});
  EXPECT_CONTAINS(run.out, "forked 5\n");
  EXPECT_LACKS(run.out, "forked 6\n");
  EXPECT_EQ(AwaitEnd(Spawn(kMemoryHog))["result"], "oom-kill");
  ExpectNoOneElseWasHurt();
}

TEST_F(LimitsTest, AProfilesCeilingsReachTheKernel) {
  UsePolicy(DefaultProfileWith("limits = {tasks = 20, memory = '64M', cpu_percent = 50}"));
  EXPECT_EQ(
      PtyctlOk(
          {"run", "--tasks", "7", "sh", "-c",
           "cd /sys/fs/cgroup$(cut -d: -f3 /proc/self/cgroup); cat pids.max memory.max cpu.max"}),
      "7\n67108864\n50000 100000");
}

// Only real root can raise these, so a testbed cannot show it.
TEST_F(LimitsTest, WhatWasRaisedForACallerOrAnAccountReachesTheCommand) {
  UsePolicy(DefaultProfileWith("[profiles.lent]\nallow = ['alice']\nrun_as = 'carol'"));
  const ScopedFile limits("/etc/security/limits.d/test.conf",
                          "alice - nofile 600000\nalice - rtprio 5\nalice - priority -5\n"
                          "carol - memlock unlimited\ncarol - priority -2\n");
  const auto show = [](const std::string& options) {
    const std::string run =
        "ptyctl run " + options + " -- bash -c 'ulimit -n; ulimit -r; ulimit -l; nice'";
    return OutputOf({.argv = {"runuser", "alice", "-c", run}, .cwd = "/"});
  };
  const std::string own = show("");
  EXPECT_TRUE(own.starts_with("600000\n5\n") && own.ends_with("\n-5")) << own;
  EXPECT_EQ(show("--profile lent"), "1024\n0\nunlimited\n-2");
}

TEST_F(LimitsTest, ASandboxOfItsOwnLeavesACommandItsTasks) {
  const TempDir work;
  EXPECT_EQ(PtyctlOk({"run", "--profile", "sandbox", "--tasks", "1", "--cwd", work.path(), "tty"}),
            "/dev/console");
}

TEST_F(LimitsTest, AMemoryHogEndsOnlyItsOwnSessionOfASharedSandbox) {
  UsePolicy(DefaultProfileWith("limits.memory = '32M'\nsandbox = {}"));
  const TempDir work;
  const Args options = {"--sandbox", "dev", "--cwd", work.path()};
  const std::string other = Spawn("read line; df --output=size /tmp", options);
  EXPECT_EQ(AwaitEnd(Spawn(kMemoryHog, options))["result"], "oom-kill");
  PtyctlOk({"write", other, "\r"});
  EXPECT_EQ(AwaitEnd(other)["result"], "success");
  EXPECT_CONTAINS(RawOutput(other), "32768");
}

// The machine has its Debian release's own kernel, which for Debian 12 is Linux 6.1.
INSTANTIATE_TEST_SUITE_P(, SandboxTest, testing::Values(SandboxKind{.shared = true}),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, SandboxModeTest, testing::Values(SandboxKind{}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace ptyd::test
