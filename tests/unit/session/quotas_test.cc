#include "supervisor/daemon/session/quotas.h"

#include "tests/unit/session/session_fixture.h"

namespace ptyd::test {
namespace {

using namespace std::chrono_literals;

class QuotasTest : public SessionFixture {
 protected:
  std::string Try(uid_t uid = kAliceUid, const std::string& owner = "") {
    return Verdict(host_.Spawn(SpawnNamed(""), uid, owner).status());
  }

  Quotas& quotas_ = host_.gatekeeper.grant.quotas;
};

TEST_F(QuotasTest, EachBindsItsOwnScopeAndCountsSessionsThatAreStarting) {
  quotas_ = {.per_host = 3, .per_uid = 2, .per_owner = 1};
  const std::string full = "LIMIT_REACHED: PTY session limit reached: the quota per ";
  EXPECT_EQ(Try(kAliceUid, "agent"), "OK");
  EXPECT_EQ(Try(kAliceUid, "agent"), full + "owner is 1");
  EXPECT_EQ(Try(kAliceUid), "OK");
  EXPECT_EQ(Try(kAliceUid, "other"), full + "user is 2");
  EXPECT_EQ(Try(kBobUid, "agent"), "OK");
  EXPECT_EQ(Try(kBobUid), full + "host is 3");
  EXPECT_EQ(host_.audit.kinds, std::vector(3, wire::Record::DENIAL));
}

TEST_F(QuotasTest, TheUsersSessionThatEndedFirstMakesWay) {
  quotas_.per_uid = 3;
  host_.End(Start("B", kBobUid));
  for (const char* name : {"a", "b", "c"}) Start(name);
  host_.End(Named("c"));
  host_.loop.Run(1s);
  host_.End(Named("b"));
  Start("d");
  EXPECT_EQ(Names(), "Babd");
}

TEST_F(QuotasTest, AFailedExecEvictsNothing) {
  quotas_.per_uid = 1;
  host_.End(Start("a"));
  const Session& failing = *host_.Spawn(SpawnNamed("b")).value();
  host_.CommandOf(failing).Report(LaunchReport::kCommandNotFound);
  host_.End(failing, wire::Outcome::EXIT_CODE);
  EXPECT_EQ(Names(), "a");
  EXPECT_EQ(host_.store.fds.size(), 1);
}

TEST_F(QuotasTest, OutputThatALosslessReaderMayNeedIsNeverEvicted) {
  quotas_.per_uid = 1;
  const auto holder = host_.core->leases.Hold(kAliceUid, "token");
  host_.End(StartLeased("a", 0, /*lossless=*/true));
  host_.loop.Run(48h);
  EXPECT_NE(Try(), "OK");
  Named("a").DropLease();
  EXPECT_EQ(Try(), "OK");
}

TEST_F(QuotasTest, RetentionTimeRunsFromTheExitAndThroughARestart) {
  Start("a");
  Start("b");
  host_.loop.Run(10h);
  host_.End(Named("a"));
  host_.loop.Run(23h);
  host_.Restart();
  host_.loop.Run(1h - 1s);
  EXPECT_EQ(Names(), "ab");
  host_.loop.Run(1s);
  EXPECT_EQ(Names(), "b");
}

TEST_F(QuotasTest, RetentionKeepsEachUsersNewest) {
  host_.core->retention.SetRetention({.count = 2});
  host_.End(Start("B", kBobUid));
  for (const char* name : {"a", "b", "c"}) host_.End(Start(name));
  EXPECT_EQ(Names(), "Bbc");
}

TEST_F(QuotasTest, EachUserHasASpawnRateThatRefillsUpToItsBurst) {
  host_.gatekeeper.rules.spawns_per_second = 1;
  host_.gatekeeper.rules.spawn_burst = 2;
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(Try() + Try(), "OKOK");
    EXPECT_EQ(Try(), "LIMIT_REACHED: spawn rate limit reached: 1 a second, in bursts of 2");
    EXPECT_EQ(Try(kBobUid), "OK");
    host_.loop.Run(10s);
  }
}

TEST_F(QuotasTest, AStoreThatRefusesStartsNothing) {
  host_.store.capacity = 1;
  EXPECT_EQ(ReasonOf(host_.Spawn(SpawnNamed("a")).status()), wire::Error::LIMIT_REACHED);
  EXPECT_TRUE(host_.store.fds.empty());
  EXPECT_TRUE(host_.backend.units().empty());
  EXPECT_EQ(Names(), "");
}

}  // namespace
}  // namespace ptyd::test
