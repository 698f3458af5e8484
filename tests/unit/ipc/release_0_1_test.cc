// Plays a daemon of release 0.1, in its own bytes, to the helpers as they are built today.

#include "supervisor/helpers/screen/release_0_1.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "base/io.h"
#include "base/paths.h"
#include "base/socket.h"
#include "base/subprocess.h"
#include "supervisor/ipc/channel.h"

namespace ptyd {
namespace {

// That release's structs, as 32-bit words.
std::string Words(std::initializer_list<int32_t> words) {
  return {reinterpret_cast<const char*>(words.begin()), words.size() * sizeof(int32_t)};
}

struct OldSocket {
  // Empty once the helper's end has closed.
  std::string Receive() const {
    std::array<char, 4096> buffer;
    return std::string(ours.ReceivePacket(buffer).message);
  }

  SocketPair pair = MakeSocketPair(SOCK_SEQPACKET).value();
  ipc::PacketSocket ours{std::move(pair.ours), ipc::Blocking::kYes};
};

class OldDaemonTest : public testing::Test {
 protected:
  // Gives the launcher's standard input.
  UniqueFd QueueLaunch(std::initializer_list<std::string> argv) {
    std::string record = "ptyd-launch 1\n";
    for (const std::string& argument : argv) record += 'a' + argument + '\0';
    record += std::string("c/") + '\0' + '.';
    const UniqueFd file(memfd_create("record", MFD_CLOEXEC));
    EXPECT_TRUE(WriteAll(file.get(), record).ok());
    unlockpt(master_.get());
    const UniqueFd terminal = OpenFile(ptsname(master_.get()), O_RDWR | O_NOCTTY).value();
    const UniqueFd reports = std::move(reports_.pair.theirs);
    OldSocket input;
    input.ours.SendPacket("L", "", std::array{file.get(), terminal.get(), reports.get()});
    return std::move(input.pair.theirs);
  }

  void Start(std::vector<std::string> argv, UniqueFd input, UniqueFd output = {}) {
    argv.front() = ProgramPath(argv.front());
    helper_ = StartSubprocess({std::move(argv), input.get(), output.get()});
    ASSERT_EQ(helper_.error, 0);
  }

  int ExitCode() const {
    int status = 0;
    waitpid(helper_.pid, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  static std::string LaunchReport(int kind, int error, std::string what) {
    what.resize(1016);
    return Words({kind, error}) + what;
  }

  UniqueFd master_ = OpenFile("/dev/ptmx", O_RDWR | O_NOCTTY).value();
  OldSocket reports_;
  Subprocess helper_;
};

TEST_F(OldDaemonTest, TheLauncherRunsItsCommand) {
  Start({"ptyd-launch"}, QueueLaunch({"sh", "-c", "exit 7"}));
  EXPECT_EQ(reports_.Receive(), LaunchReport(0, 0, ""));
  EXPECT_EQ(reports_.Receive(), "");
  EXPECT_EQ(ExitCode(), 7);
}

TEST_F(OldDaemonTest, TheLauncherTellsItWhyNot) {
  Start({"ptyd-launch"}, QueueLaunch({"frobnicate"}));
  EXPECT_EQ(reports_.Receive(), LaunchReport(1, ENOENT, "cannot run frobnicate"));
  EXPECT_EQ(ExitCode(), 127);
}

TEST_F(OldDaemonTest, TheReaperSignalsAndTellsItTheResult) {
  OldSocket reaper;
  Start({"ptyd-reaper", ProgramPath("ptyd-launch"), "0", "1", "1024"}, QueueLaunch({"sleep", "60"}),
        std::move(reaper.pair.theirs));
  EXPECT_EQ(reports_.Receive(), LaunchReport(0, 0, ""));
  reaper.ours.SendPacket(Words({1, SIGKILL}));
  EXPECT_EQ(reaper.Receive(), Words({1, 0, 0, 0, 0, 0, 0, 0}));
  EXPECT_TRUE(reaper.Receive().starts_with(Words({3, 0, 0, CLD_KILLED, SIGKILL, 0})));
  EXPECT_EQ(ExitCode(), 0);
}

// ptyd-screen itself cannot run under a sanitizer, whose system calls its filter forbids.
TEST(OldDaemonsScreen, OrdersAreUnderstood) {
  using screen::release_0_1::DecodeOrder;
  using screen::release_0_1::IsFirstOrder;
  const std::string resize = Words({0, 80 | 24 << 16, 0, 0, 0, 0});
  EXPECT_TRUE(IsFirstOrder(resize));
  EXPECT_FALSE(IsFirstOrder(ipc::Encode(screen::Order(screen::Resize{80, 24}))));
  const auto means = [](const std::string& packet, const screen::Order& order) {
    return ipc::Encode(DecodeOrder(packet).value()) == ipc::Encode(order);
  };
  EXPECT_TRUE(means(resize, screen::Resize{80, 24}));
  EXPECT_TRUE(means(Words({1, 0, 0, 0, 0, 0}) + "x", screen::Restore{"x"}));
  EXPECT_TRUE(means(Words({2, 0, 9, 0, 0, 0}) + "x", screen::Output{9, false, "x"}));
  EXPECT_TRUE(means(Words({3, 0, 9, 0, 0, 0}) + "x", screen::Output{9, true, "x"}));
  EXPECT_TRUE(means(Words({4, 0, 0, 0, 0, 0}) + "x", screen::SnapshotRequest{"x"}));
}

TEST(OldDaemonsScreen, ReportsAreInItsFormat) {
  OldSocket daemon;
  const ipc::PacketSocket helper(std::move(daemon.pair.theirs), ipc::Blocking::kNo);
  const auto sent = [&](const screen::Report& report) {
    return screen::release_0_1::SendReport(helper, report) ? daemon.Receive() : "";
  };
  EXPECT_EQ(sent(screen::Checkpoint{{9, 2}, "x"}), Words({5, 0, 9, 0, 2, 0}) + "x");
  EXPECT_EQ(sent(screen::Progress{{9, 2}, "x"}), Words({6, 0, 9, 0, 2, 0}) + "x");
  EXPECT_EQ(sent(screen::SnapshotPart{{9, 2}, false, "x"}), Words({7, 0, 9, 0, 2, 0}) + "x");
  EXPECT_EQ(sent(screen::SnapshotPart{{9, 2}, true, "x"}), Words({8, 0, 9, 0, 2, 0}) + "x");
}

}  // namespace
}  // namespace ptyd
