// `top`, `metrics`, and what `list` says of live sessions.

#include <csignal>

#include "absl/strings/str_cat.h"
#include "tests/support/system_test.h"

namespace ptyd::test {
namespace {

using UsageTest = ModeTest;
using MonitoringTest = SystemTest;

// Each step ends in a wait. The one for a signal changes nothing but the CPU time.
constexpr char kGrowsOnASignal[] = R"(
import signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
print("ready")
signal.sigwait([signal.SIGUSR1])
held = b"x" * 30_000_000
input())";

TEST_P(UsageTest, AListFollowsASessionThatChangesInSilence) {
  const std::string id = PtyctlOk({"spawn", "--", "python3", "-c", kGrowsOnASignal});
  AwaitOutput(id, "ready");
  Json listed = nullptr;
  const auto list = [&] { return listed = PtyctlJson({"list"})[0]; };
  ASSERT_TRUE(Eventually([&] { return list() == list(); }));
  EXPECT_NE(listed["activity"]["waitingForInput"], "yes");
  const Json before = listed;
  EXPECT_LT(before["memoryBytes"].number(), 30'000'000);
  PtyctlOk({"signal", id, "USR1"});
  ASSERT_TRUE(Eventually([&] { return list()["activity"]["waitingForInput"] == "yes"; }));
  EXPECT_GT(list()["memoryBytes"].number(), 30'000'000);
  EXPECT_GE(listed["cpuUs"].number(), before["cpuUs"].number());
  EXPECT_CONTAINS(PtyctlOk({"list"}), "running, input");
}

TEST_P(UsageTest, TopPutsTheBusiestFirstAndCountsItsChildren) {
  AwaitEnd(Spawn("true"));
  Spawn("exec sleep 1000");
  const std::string busy = Spawn("timeout --foreground 60 sh -c 'while :; do :; done'; true");
  Json top = nullptr;
  ASSERT_TRUE(Eventually([&] {
    top = PtyctlJson({"top", "--interval", "100ms"});
    return top[0]["id"] == busy && top[0]["cpuPercent"].Dump() != "0.0" &&
           top[1]["cpuPercent"].Dump() == "0.0";
  }));
  EXPECT_EQ(top.size(), 2);
  EXPECT_CONTAINS(PtyctlOk({"top", "-d", "100ms"}), "2 live sessions");
}

INSTANTIATE_TEST_SUITE_P(, UsageTest, AllModes(), testing::PrintToStringParamName());

TEST_F(MonitoringTest, TopIsLiveOnATerminalAndPutsItBack) {
  Command command = PtyctlCommand({"top", "-d", "100ms"});
  command.terminal.emplace();
  for (const bool by_key : {true, false}) {
    Process top(command);
    top.Expect("q: quit");
    top.Expect(Spawn("exec sleep 1000"));
    by_key ? top.Write("q") : top.Signal(SIGTERM);
    const Finished finished = top.Wait();
    EXPECT_EQ(finished.status, by_key ? 0 : 128 + SIGTERM);
    EXPECT_TRUE(finished.out.ends_with("\x1b[?25h\x1b[?1049l"));
    EXPECT_NE(top.TerminalModes().c_lflag & ECHO, 0);
  }
}

TEST_F(MonitoringTest, ListSaysWhoIsAttached) {
  const std::string id = Spawn("echo ready; exec sleep 1000");
  EXPECT_LACKS(PtyctlOk({"list"}), "ATTACHED");
  Command command = PtyctlCommand({"attach", id});
  command.terminal.emplace();
  Process attached(command);
  attached.Expect("ready");
  EXPECT_CONTAINS(PtyctlOk({"list"}), "alice on pts/");
}

TEST_F(MonitoringTest, MetricsCountWhatHappenedAndShowOnlyTheCallersOwn) {
  UsePolicy(
      "[quotas]\nsessions_per_user = 9\n[profiles.small]\ndefault_for = [\"*\"]\n"
      "output_buffer = \"64K\"\n");
  AwaitEnd(Spawn("exit 3"));
  const std::string flood = Spawn("head -c 200000 /dev/zero");
  const int64_t dropped = AwaitEnd(flood)["firstCursor"].number();
  Ptyctl({"read", "--raw", flood});
  Spawn("exec sleep 1000");
  EXPECT_EQ(Ptyctl({"spawn", "--profile", "made-up", "true"}).status, 125);
  Spawn("exec sleep 1000", {}, "bob");

  const std::string who = absl::StrCat("{uid=\"", LookUp("alice").uid, "\",user=\"alice\"");
  const std::string small = who + ",profile=\"small\"";
  const std::string own = PtyctlOk({"metrics"});
  const std::string all = PtyctlOk({"metrics", "--all-users"}, "root");
  for (const std::string& line :
       {"sessions" + small + ",state=\"running\"} 1", "sessions" + small + ",state=\"exited\"} 2",
        "spawns_total" + small + "} 3", "results_total" + small + ",result=\"exit-code\"} 1",
        "results_total" + small + ",result=\"timeout\"} 0", "denials_total" + who + "} 1",
        "gaps_total" + who + "} 1", absl::StrCat("gap_bytes_total", who, "} ", dropped),
        "quota_used" + who + ",quota=\"sessions\"} 1",
        "quota_limit" + who + ",quota=\"sessions\"} 9"}) {
    EXPECT_CONTAINS(own, "\nptyd_" + line + "\n");
    EXPECT_CONTAINS(all, "\nptyd_" + line + "\n");
  }
  EXPECT_CONTAINS(all, "user=\"bob\"");
  EXPECT_CONTAINS(all, "ptyd_host_quota_used{quota=\"sessions\"} 2\n");
  for (const char* hidden : {"bob", "host_quota", "made-up"}) EXPECT_LACKS(own, hidden);
  const Finished refused = Ptyctl({"metrics", "--all-users"}, "bob");
  EXPECT_EQ(refused.status, 125);
  EXPECT_EQ(refused.out, "");
}

}  // namespace
}  // namespace ptyd::test
