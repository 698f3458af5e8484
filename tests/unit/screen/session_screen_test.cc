// The daemon's side of screens. The test plays ptyd-screen, at the other end of a real socket.

#include "supervisor/daemon/screen/session_screen.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <termios.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <deque>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/unit/session/session_fixture.h"

namespace ptyd::screen {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::StartsWith;

// Longer than output waits for its batch, and than the first restarts wait.
constexpr milliseconds kMoment{150};

std::string Describe(const Resize& size) {
  return absl::StrCat("size ", size.cols, "x", size.rows);
}
std::string Describe(const Restore& restore) {
  return "restore " + std::string(restore.checkpoint);
}
std::string Describe(const Output& output) {
  return absl::StrCat(output.answer ? "answer " : "watch ", output.cursor, " ",
                      ToAbsl(output.bytes));
}
std::string Describe(const SnapshotRequest& request) {
  return "snapshot " + std::string(request.query);
}

struct FakeHelper {
  // What it has been sent since the last call.
  std::vector<std::string> Orders() {
    std::vector<std::string> orders;
    MessageBuffer buffer;
    while (true) {
      const ipc::Received<Order> received = channel->Receive(buffer);
      if (received.status != ipc::Arrival::kMessage) return orders;
      orders.push_back(
          std::visit([](const auto& order) { return Describe(order); }, received.message));
    }
  }

  // Reset to make it die.
  std::optional<ipc::Channel<Report, Order>> channel;
  Duration unpaid_cpu_time{};
  bool killed = false;
};

struct FakeProcess : Process {
  explicit FakeProcess(FakeHelper& played_by) : helper(played_by) {}
  ~FakeProcess() override { helper.killed = true; }
  Duration TakeCpuTime() override { return std::exchange(helper.unpaid_cpu_time, {}); }

  FakeHelper& helper;
};

struct FakeStarter : ProcessStarter {
  absl::StatusOr<std::unique_ptr<Process>> Start(UniqueFd socket) override {
    helpers.emplace_back().channel.emplace(std::move(socket), ipc::Blocking::kNo);
    return std::make_unique<FakeProcess>(helpers.back());
  }

  std::deque<FakeHelper> helpers;
};

struct FakeViewer : ViewerStream {
  uint64_t cursor() const override { return 0; }
  void SetAnswerer(bool answerer, uint64_t from) override {
    duty = absl::StrCat(answerer ? "answers" : "silent", " from ", from);
  }

  std::string duty;
};

class ScreenTest : public test::SessionFixture {
 protected:
  void Print(std::string_view output) {
    host_.Print(session_, output);
    screen_->OnOutput();
    host_.loop.Run(kMoment);
  }

  void ResizeTo(uint32_t cols, uint32_t rows) {
    wire::Size size;
    size.set_cols(cols);
    size.set_rows(rows);
    ASSERT_TRUE(session_.Resize(size).ok());
    screen_->OnResize();
  }

  // The newest.
  FakeHelper& helper() { return starter_.helpers.at(starts() - 1); }
  size_t starts() const { return starter_.helpers.size(); }

  void Reply(const Report& report) {
    ASSERT_TRUE(helper().channel->Send(report));
    host_.loop.Run();
  }

  void KillHelper() {
    helper().channel.reset();
    host_.loop.Run(kMoment);
  }

  // Its result goes to `snapshots_`.
  void AskForSnapshot(const std::string& query = "q") {
    screen_->Snapshot(session_.share(), query, [this](absl::StatusOr<wire::Snapshot> snapshot) {
      snapshots_.push_back(snapshot.ok()
                               ? absl::StrCat(snapshot->payload(), " at ", snapshot->cursor())
                               : test::Verdict(snapshot.status()));
    });
  }

  // What the command has been sent since the last call.
  std::string Typed() {
    std::array<char, 256> buffer;
    const ssize_t size =
        read(host_.CommandOf(session_).terminal.get(), buffer.data(), buffer.size());
    return {buffer.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))};
  }

  Session& StartRaw() {
    wire::Spawn spawn = test::SpawnNamed("a");
    spawn.mutable_size()->set_cols(80);
    spawn.mutable_size()->set_rows(24);
    Session& session = *host_.Run(spawn).value();
    termios raw{};
    cfmakeraw(&raw);
    tcsetattr(host_.CommandOf(session).terminal.get(), TCSANOW, &raw);
    return session;
  }

  Session& session_ = StartRaw();
  FakeStarter starter_;
  std::vector<std::string> snapshots_;
  std::optional<SessionScreen> screen_{std::in_place, starter_, session_};
};

TEST_F(ScreenTest, TheFirstEscapeStartsAHelperWhichGetsAllTheOutput) {
  Print("plain");
  EXPECT_EQ(starts(), 0);
  Print("\33[m");
  EXPECT_THAT(helper().Orders(), ElementsAre("size 80x24", "answer 0 plain\33[m"));
}

TEST_F(ScreenTest, AResizeReachesTheHelperAtItsPlaceInTheOutput) {
  Print("\33[m");
  helper().Orders();
  host_.Print(session_, "before");
  ResizeTo(10, 5);
  Print("after");
  EXPECT_THAT(helper().Orders(), ElementsAre("answer 3 before", "size 10x5", "answer 9 after"));
}

TEST_F(ScreenTest, TheNextDaemonReplaysOutputAtTheSizesThatItWasWrittenFor) {
  Print("wide");
  ResizeTo(10, 5);
  screen_.emplace(starter_, session_);
  Print("\33[m");
  EXPECT_THAT(helper().Orders(),
              ElementsAre("size 80x24", "answer 0 wide", "size 10x5", "answer 4 \33[m"));
}

TEST_F(ScreenTest, AReplayFromBeforeTheSizesThatAreKeptIsApproximate) {
  Print("wide");
  for (uint32_t cols = 1; cols <= SizeHistory::kMaxChanges; ++cols) ResizeTo(cols, 5);
  AskForSnapshot();
  const std::vector<std::string> orders = helper().Orders();
  EXPECT_THAT(std::vector(orders.begin(), orders.begin() + 4),
              ElementsAre("size 1x5", "restore ", "answer 0 wide", "size 2x5"));
}

TEST_F(ScreenTest, AResizeUnderTheFirstReleaseMakesAReplayApproximate) {
  host_.Print(session_, "wide");
  session_.StoreCheckpoint(std::string(8, '\0') + '\1' + std::string(7, '\0') + "modes");
  screen_.emplace(starter_, session_);
  AskForSnapshot();
  EXPECT_THAT(helper().Orders(),
              ElementsAre("size 80x24", "restore ", "answer 0 wide", "snapshot q"));
}

TEST_F(ScreenTest, SnapshotsAreDrawnOneAtATimeAndJoinedFromTheirParts) {
  Print("ab\33[");
  AskForSnapshot("first");
  AskForSnapshot("second");
  EXPECT_THAT(helper().Orders(), ElementsAre("size 80x24", "answer 0 ab\33[", "snapshot first"));
  const Position at{.cursor = 4, .unfinished_bytes = 2};
  Reply(SnapshotPart{at, false, "top "});
  EXPECT_THAT(snapshots_, IsEmpty());
  Reply(SnapshotPart{at, true, "bottom"});
  EXPECT_THAT(snapshots_, ElementsAre("top bottom at 2"));
  EXPECT_THAT(helper().Orders(), ElementsAre("snapshot second"));
}

TEST_F(ScreenTest, OpenSnapshotsAreLimited) {
  for (int i = 0; i < 65; ++i) AskForSnapshot();
  EXPECT_THAT(snapshots_, ElementsAre(StartsWith("LIMIT_REACHED")));
}

TEST_F(ScreenTest, AHelperThatDiesIsReplacedAndNoQueryIsAnsweredTwice) {
  Print("\33[5n");
  Reply(Progress{{4}, "fine"});
  EXPECT_EQ(Typed(), "fine");
  Print("\33[6n");
  KillHelper();
  EXPECT_EQ(starts(), 2);
  EXPECT_THAT(helper().Orders(), ElementsAre("size 80x24", "watch 0 \33[5n", "answer 4 \33[6n"));
}

TEST_F(ScreenTest, TheNextDaemonAnswersNoQueryAgain) {
  Print("\33[5n");
  Reply(Progress{{4}, "fine"});
  screen_.emplace(starter_, session_);
  Print("\33[6n");
  EXPECT_THAT(helper().Orders(), ElementsAre("size 80x24", "watch 0 \33[5n", "answer 4 \33[6n"));
}

TEST_F(ScreenTest, ASnapshotOutlivesItsHelperWithoutTheHalfThatWasDrawn) {
  AskForSnapshot();
  Reply(SnapshotPart{.bytes = "stale"});
  KillHelper();
  EXPECT_THAT(helper().Orders(), ElementsAre("size 80x24", "snapshot q"));
  Reply(SnapshotPart{.last = true, .bytes = "fresh"});
  EXPECT_THAT(snapshots_, ElementsAre("fresh at 0"));
}

TEST_F(ScreenTest, HelpersThatKeepDyingAreSparedTheOutputAndThenSnapshotsFail) {
  Print("\33[m");
  Reply(Checkpoint{.bytes = "modes"});
  AskForSnapshot();
  for (int i = 0; i < 3; ++i) KillHelper();
  EXPECT_THAT(helper().Orders(),
              ElementsAre("size 80x24", "restore modes", "watch 3 ", "snapshot q"));
  EXPECT_THAT(snapshots_, IsEmpty());
  KillHelper();
  EXPECT_THAT(snapshots_, ElementsAre(StartsWith("UNAVAILABLE: the screen is not available")));
}

TEST_F(ScreenTest, AHelperIsKilledForSilenceOnlyWhileItHasWork) {
  Print("\33[m");
  Reply(Progress{{3}});
  host_.loop.Run(seconds(60));
  Print("more");
  host_.loop.Run(seconds(2));
  EXPECT_FALSE(helper().killed);
  // Talk without progress does not count.
  Reply(Progress{{3}});
  host_.loop.Run(seconds(1));
  EXPECT_TRUE(starter_.helpers.front().killed);
  EXPECT_EQ(starts(), 2);
}

TEST_F(ScreenTest, OutputThatCostsTooMuchTimeIsNotTriedAgain) {
  Print("\33[m");
  helper().unpaid_cpu_time = seconds(1);
  host_.loop.Run(kMoment);
  EXPECT_TRUE(helper().killed);
  host_.loop.Run(seconds(3));
  EXPECT_THAT(helper().Orders(), ElementsAre("size 80x24", "restore ", "watch 3 "));
}

TEST_F(ScreenTest, AHelperThatClaimsOutputItWasNotSentIsKilledUnheard) {
  Print("\33[5n");
  Reply(Progress{{5}, "lie"});
  EXPECT_TRUE(helper().killed);
  EXPECT_EQ(Typed(), "");
}

TEST_F(ScreenTest, AHelperThatGoesBackIsKilledUnheard) {
  Print("\33[5n");
  Reply(Progress{{4}});
  Reply(Progress{{3}, "lie"});
  EXPECT_TRUE(helper().killed);
  EXPECT_EQ(Typed(), "");
}

TEST_F(ScreenTest, AHelperThatSendsASnapshotUnaskedIsKilled) {
  Print("\33[m");
  Reply(SnapshotPart{.last = true});
  EXPECT_TRUE(helper().killed);
}

TEST_F(ScreenTest, AHelperThatSendsAnEndlessSnapshotIsKilled) {
  AskForSnapshot();
  const std::string part(kMaxPayloadBytes, 'x');
  for (size_t sent = 0; sent < kMaxSnapshotBytes; sent += part.size()) {
    Reply(SnapshotPart{.bytes = part});
  }
  EXPECT_FALSE(helper().killed);
  Reply(SnapshotPart{.last = true, .bytes = "x"});
  EXPECT_TRUE(helper().killed);
  EXPECT_THAT(snapshots_, IsEmpty());
}

TEST_F(ScreenTest, AHelperThatSendsTooLargeAMessageIsKilled) {
  Print("\33[m");
  Reply(Checkpoint{.bytes = std::string(sizeof(MessageBuffer), 'x')});
  EXPECT_TRUE(helper().killed);
}

TEST_F(ScreenTest, TheNewestViewerAnswersAndWithoutOneTheHelperDoes) {
  FakeViewer older;
  FakeViewer newer;
  Answerer& answerer = screen_->answerer();
  host_.Print(session_, "\33a");
  answerer.AddViewer(older);
  EXPECT_EQ(older.duty, "answers from 2");
  host_.Print(session_, "b");
  answerer.AddViewer(newer);
  EXPECT_EQ(older.duty, "silent from 3");
  EXPECT_EQ(newer.duty, "answers from 3");
  host_.Print(session_, "c");
  answerer.RemoveViewer(&newer);
  EXPECT_EQ(older.duty, "answers from 4");
  answerer.RemoveViewer(&older);
  Print("d");
  EXPECT_THAT(helper().Orders(),
              ElementsAre("size 80x24", "answer 0 \33a", "watch 2 bc", "answer 4 d"));
}

TEST_F(ScreenTest, AnEndedSessionKeepsNoHelperIfTheRingCanRedrawIt) {
  Print("\33[m");
  host_.End(session_);
  screen_->StopHelperIfDone();
  EXPECT_TRUE(helper().killed);
}

}  // namespace
}  // namespace ptyd::screen
