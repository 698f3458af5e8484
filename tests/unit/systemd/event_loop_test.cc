#include "supervisor/daemon/systemd/event_loop.h"

#include <gtest/gtest.h>

#include <thread>

namespace ptyd::test {
namespace {

TEST(EventLoopTest, CountsAStepThatKeepsEverybodyWaitingButNotTheWaitBeforeIt) {
  const std::unique_ptr<EventLoop> loop = EventLoop::Create().value();
  constexpr auto kLong = LoopFigures::kLongestStep + std::chrono::milliseconds(10);
  const TimePoint start = loop->Now();
  const auto stall = loop->After(4 * kLong, [&] {
    std::this_thread::sleep_for(kLong);
    loop->Exit();
  });
  ASSERT_TRUE(loop->Run().ok());
  EXPECT_EQ(loop->figures().stalls, 1);
  EXPECT_GE(loop->figures().stall_time, kLong);
  EXPECT_LE(loop->figures().stall_time, loop->Now() - start - 4 * kLong);
}

}  // namespace
}  // namespace ptyd::test
