#include "client/lib/connection/patience.h"

#include <gtest/gtest.h>

namespace ptyd::client {
namespace {

using namespace std::chrono_literals;

TEST(PatienceTest, RunsOutOnTimeForAWaiterWhoKeepsLooking) {
  const Deadline deadline = After(4500ms);
  Patience patience(deadline);
  Deadline now;
  do {
    now = patience.next_look();
  } while (patience.Look(now) > 0s);
  EXPECT_EQ(now, deadline);
}

TEST(PatienceTest, AnHourAwayCountsAsAboutASecond) {
  Patience patience(After(60s));
  const Patience::Duration left = patience.Look(patience.next_look() + 1h);
  EXPECT_GT(left, 58s);
  EXPECT_LT(left, 59s);
}

TEST(PatienceTest, NoDeadlineNeedsNoLooksAndNeverRunsOut) {
  Patience patience(kNoDeadline);
  EXPECT_GT(patience.Look(After(1h)), 1000h);
  EXPECT_EQ(patience.next_look(), kNoDeadline);
}

}  // namespace
}  // namespace ptyd::client
