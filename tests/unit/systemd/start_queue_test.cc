#include "supervisor/daemon/systemd/units/start_queue.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <deque>
#include <vector>

namespace ptyd {
namespace {

class StartQueueTest : public testing::Test {
 protected:
  void Push(uid_t uid, size_t count) {
    for (size_t i = 0; i < count; ++i) {
      queue_.Push(uid, [this, uid](std::function<void()> finished) {
        started_.push_back(uid);
        under_way_.push_back(std::move(finished));
      });
    }
  }

  void FinishOldest() {
    const std::function<void()> finished = std::move(under_way_.front());
    under_way_.pop_front();
    finished();
  }

  StartQueue queue_;
  std::vector<uid_t> started_;
  std::deque<std::function<void()>> under_way_;
};

TEST_F(StartQueueTest, OneUsersBurstDoesNotDelayAnother) {
  Push(1, 100);
  Push(2, 1);
  EXPECT_THAT(started_, testing::ElementsAre(1, 1, 2));
  while (!under_way_.empty()) FinishOldest();
  EXPECT_EQ(started_.size(), 101);
}

TEST_F(StartQueueTest, AtTheLimitANewcomerWaitsForOneRoundAtMost) {
  constexpr uid_t kBusyUsers = StartQueue::kMaxInFlight / StartQueue::kMaxInFlightPerUser;
  for (uid_t uid = 0; uid < kBusyUsers; ++uid) Push(uid, 100);
  Push(99, 1);
  EXPECT_THAT(started_, testing::Not(testing::Contains(99)));
  for (uid_t turn = 0; turn <= kBusyUsers; ++turn) {
    EXPECT_EQ(under_way_.size(), StartQueue::kMaxInFlight);
    FinishOldest();
  }
  EXPECT_THAT(started_, testing::Contains(99));
}

}  // namespace
}  // namespace ptyd
