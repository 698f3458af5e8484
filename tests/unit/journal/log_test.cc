#include "base/log.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <string>

#include "base/io.h"

namespace ptyd {
namespace {

// Standard error is a pipe that is read only on request.
class LogTest : public testing::Test {
 protected:
  LogTest() { dup2(pipe_.write_end.get(), STDERR_FILENO); }
  ~LogTest() override { dup2(original_.get(), STDERR_FILENO); }

  std::string Drain() const {
    std::string text(size_t{1} << 20, '\0');
    text.resize(static_cast<size_t>(read(pipe_.read_end.get(), text.data(), text.size())));
    return text;
  }

 private:
  UniqueFd original_{fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)};
  Pipe pipe_ = MakePipe().value();
};

TEST_F(LogTest, ALineIsEscapedAndBounded) {
  LogInfo("é\n\xc2\x9b\xff");
  EXPECT_TRUE(Drain().ends_with("é\\x0a\\xc2\\x9b\\xff\n"));
  LogInfo(std::string(100'000, 'x'));
  EXPECT_TRUE(Drain().ends_with("x...\n"));
}

TEST_F(LogTest, LinesThatFindNoRoomAreCountedAndNotWaitedFor) {
  constexpr int kLines = 20'000;
  for (int i = 0; i < kLines; ++i) LogInfo(std::string(100, 'x'));
  const auto kept = std::ranges::count(Drain(), '\n');
  LogInfo("next");
  const std::string after = Drain();
  EXPECT_NE(after.find(" " + std::to_string(kLines - kept) + " lines are lost"), std::string::npos);
  EXPECT_TRUE(after.ends_with("next\n"));
}

}  // namespace
}  // namespace ptyd
