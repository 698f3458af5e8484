#include "supervisor/core/leases.h"

#include "tests/unit/core/core_test.h"

namespace ptyd::test {
namespace {

class LeasesTest : public CoreTest {
 protected:
  std::unique_ptr<Subscription> Hold(uid_t uid = kAliceUid) {
    return host_.core->leases.Hold(uid, "token");
  }

  // Whether the session "a" has been told to stop by then.
  bool StoppedAfter(int milliseconds) {
    host_.loop.Run(std::chrono::milliseconds(milliseconds));
    return host_.CommandOf(Named("a")).told_to_stop;
  }
};

TEST_F(LeasesTest, TheGraceRunsFromWhenTheLastHolderLeaves) {
  auto first = Hold();
  auto second = Hold();
  StartLeased("a", 100);
  Start("b");
  first.reset();
  EXPECT_FALSE(StoppedAfter(1000));
  second.reset();
  EXPECT_FALSE(StoppedAfter(99));
  EXPECT_TRUE(StoppedAfter(1));
  EXPECT_EQ(Named("a").status().stopper().kind(), wire::Stopper::LEASE);
  EXPECT_FALSE(host_.CommandOf(Named("b")).told_to_stop);
  host_.End(Named("a"), wire::Outcome::STOPPED);
  EXPECT_EQ(Names(), "b");
}

TEST_F(LeasesTest, AHolderThatComesBackStartsItOver) {
  StartLeased("a", 100);
  EXPECT_FALSE(StoppedAfter(99));
  Hold().reset();
  EXPECT_FALSE(StoppedAfter(99));
  EXPECT_TRUE(StoppedAfter(1));
}

TEST_F(LeasesTest, AnotherUserCannotHoldIt) {
  const auto bobs = Hold(kBobUid);
  StartLeased("a", 100);
  EXPECT_TRUE(StoppedAfter(100));
}

TEST_F(LeasesTest, OneThatIsDroppedDuringItsGraceStopsNothing) {
  StartLeased("a", 100).DropLease();
  EXPECT_FALSE(StoppedAfter(1000));
}

TEST_F(LeasesTest, ARestartGivesTimeToReconnect) {
  StartLeased("a", 100);
  host_.Restart();
  EXPECT_FALSE(StoppedAfter(59'999));
  EXPECT_TRUE(StoppedAfter(1));
}

TEST_F(LeasesTest, ALosslessOneReadsOnlyAsFarAsItsHolderAllows) {
  const auto holder = Hold();
  Session& session = StartLeased("a", 0, /*lossless=*/true);
  ASSERT_EQ(host_.Print(session, std::string(1000, 'x')), 1000);
  for (uint64_t cursor = 0; cursor < 1000;) {
    ASSERT_LE(session.ring().start(), cursor);
    ASSERT_GT(session.ring().end(), cursor);
    cursor = session.ring().end();
    session.Acknowledge(cursor);
    host_.loop.Run();
  }
  EXPECT_EQ(session.ring().end(), 1000);
}

}  // namespace
}  // namespace ptyd::test
