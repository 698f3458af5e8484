#include "supervisor/daemon/session/terminal/activity.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <poll.h>
#include <pty.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include <chrono>
#include <csignal>
#include <functional>

#include "base/io.h"

namespace ptyd {
namespace {

using wire::Activity;

// A real shell command on a real PTY.
class ActivityTest : public testing::Test {
 protected:
  void Start(const char* script) {
    int master = -1;
    pid_ = forkpty(&master, nullptr, nullptr, nullptr);
    if (pid_ == 0) {
      // A script's background jobs, such as this test, inherit it ignored.
      std::signal(SIGINT, SIG_DFL);
      _exit(execlp("bash", "bash", "-c", script, nullptr));
    }
    ASSERT_GT(pid_, 0);
    master_.Reset(master);
    slave_.Reset(ioctl(master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC));
  }

  void TearDown() override {
    if (pid_ <= 0) return;
    if (const pid_t job = tcgetpgrp(master_.get()); job > 0) kill(-job, SIGKILL);
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  Activity Probe() { return ProbeActivity(master_.get(), slave_.get(), pid_); }

  Activity Await(std::string_view program, Activity::Waiting waiting) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
    Activity activity = Probe();
    while (activity.foreground_program() != program || activity.waiting_for_input() != waiting) {
      if (std::chrono::steady_clock::now() > deadline) {
        ADD_FAILURE() << activity.foreground_program() << ' ' << activity.waiting_for_input();
        break;
      }
      poll(nullptr, 0, 1);
      activity = Probe();
    }
    return activity;
  }

  // Until the process sleeps in that kernel function, and so has settled.
  void AwaitSleepIn(const char* function) {
    const std::string path = "/proc/" + std::to_string(pid_) + "/wchan";
    while (ReadFile(path, 256).value().find(function) == std::string::npos) poll(nullptr, 0, 1);
  }

  void Type(std::string_view text) { ASSERT_TRUE(WriteAll(master_.get(), text).ok()); }

  pid_t pid_ = -1;
  UniqueFd master_;
  UniqueFd slave_;
};

TEST_F(ActivityTest, ABlockedReaderIsWaiting) {
  Start("exec cat");
  const Activity activity = Await("cat", Activity::YES);
  EXPECT_EQ(activity.foreground_pid(), pid_);
  EXPECT_FALSE(activity.busy());
  EXPECT_FALSE(activity.password_prompt());
}

TEST_F(ActivityTest, EchoOffInCanonicalModeIsAPasswordPrompt) {
  Start("stty -echo; exec cat");
  EXPECT_TRUE(Await("cat", Activity::YES).password_prompt());
}

TEST_F(ActivityTest, SleepingIsNotWaitingEvenInRawMode) {
  Start("stty raw; exec sleep 600");
  AwaitSleepIn("nanosleep");
  EXPECT_EQ(Probe().waiting_for_input(), Activity::NO);
}

TEST_F(ActivityTest, PollingInCanonicalModeIsUnknown) {
  Start("read -t 600 line");
  EXPECT_FALSE(Await("bash", Activity::UNKNOWN).busy());
}

TEST_F(ActivityTest, AShellIsBusyWhileAJobIsInTheForeground) {
  Start("exec bash --norc -i");
  EXPECT_FALSE(Await("bash", Activity::YES).busy());
  Type("sleep 600\r");
  EXPECT_TRUE(Await("sleep", Activity::NO).busy());
  Type("\x03");
  EXPECT_FALSE(Await("bash", Activity::YES).busy());
}

TEST_F(ActivityTest, AProgramThatWasJustGivenItsInputIsNotWaiting) {
  Start("read line; while :; do :; done");
  Await("bash", Activity::YES);
  Type("go\r");
  for (int i = 0; i < 200; ++i) ASSERT_NE(Probe().waiting_for_input(), Activity::YES) << i;
}

TEST_F(ActivityTest, AProgramWhoseOtherThreadWorksIsNotWaiting) {
  Start(
      "exec python3 -c 'import os, select, threading, tty\n"
      "def work():\n  while True: pass\n"
      "tty.setraw(0); select.select([0], [], []); os.read(0, 1)\n"
      "worker = threading.Thread(target=work); worker.start(); worker.join()'");
  Await("python3", Activity::YES);
  Type("x");
  for (int i = 0; i < 500; ++i) ASSERT_NE(Probe().waiting_for_input(), Activity::YES) << i;
}

TEST_F(ActivityTest, AWriterThatWaitsForRoomIsNotWaitingForInput) {
  Start("stty raw; exec yes");
  AwaitSleepIn("wait_woken");
  EXPECT_EQ(Probe().waiting_for_input(), Activity::NO);
}

TEST_F(ActivityTest, OnlyAnInteractiveShellsLineEditorIsAPrompt) {
  Start("read -e line; exec bash --norc -i");
  EXPECT_EQ(Await("bash", Activity::YES).shell_at_prompt(), "");
  Type("\r");
  EXPECT_EQ(Await("bash", Activity::YES).shell_at_prompt(), "bash");
  Type("read -n1 key\r");
  EXPECT_EQ(Await("bash", Activity::YES).shell_at_prompt(), "");
}

}  // namespace
}  // namespace ptyd
