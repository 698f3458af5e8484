// In a testbed /dev/ptmx is a link. On a real machine it is a device node, and a new daemon has to
// find a session's slave by name. Run these through scripts/vm-test.

#include <csignal>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "tests/support/driver.h"
#include "tests/system/policy/fixture.h"

namespace ptyd::test {
namespace {

class RealPtmxTest : public SystemTest {
 protected:
  void SetUp() override {
    ASSERT_TRUE(is_character_file(std::filesystem::symlink_status("/dev/ptmx")));
  }

  // A connection does not outlive its daemon.
  Driver Alice() { return {daemon(), "alice"}; }

  // Without a slave in the daemon, the master fails whenever the command has closed its own.
  void ExpectTheDaemonToHold(const std::string& slave) {
    EXPECT_CONTAINS(Shell(absl::StrCat("readlink /proc/", daemon().pid(), "/fd/*")).out,
                    slave + "\n");
  }
};

TEST_F(RealPtmxTest, ASessionLivesThroughARestartAndAKill) {
  const std::string id = Alice().Spawn(
      "stty -echo; tty; while read line; do echo got-$line; done; "
      "exec <&- >&- 2>&-; echo bye >/dev/tty; exit 7");
  const std::string slave = Alice().AwaitOutput(id, "\r\n");

  daemon().Restart();
  ExpectTheDaemonToHold(slave);
  Alice().Write(id, "restart\r");
  Alice().AwaitOutput(id, "got-restart\r\n");

  daemon().Crash();
  ExpectTheDaemonToHold(slave);
  Alice().Write(id, "kill\r");
  Alice().AwaitOutput(id, "got-kill\r\n");

  Alice().Write(id, "\x04");
  EXPECT_EQ(Ending(Alice().AwaitEnd(id)), "EXIT_CODE 1 7");
  EXPECT_EQ(Alice().Output(id), slave + "\r\ngot-restart\r\ngot-kill\r\nbye\r\n");
}

TEST_F(RealPtmxTest, ASessionThatEndsWithNoDaemonKeepsItsLastWords) {
  const std::string id =
      Alice().SpawnReady("trap 'echo last words; exit 3' USR1; sleep 600 & echo READY; wait");
  const auto command = static_cast<pid_t>(Alice().Status(id).pid());
  ASSERT_EQ(kill(daemon().pid(), SIGSTOP), 0);
  EXPECT_EQ(kill(command, SIGUSR1), 0);
  EXPECT_TRUE(Eventually([&] { return !IsAlive(command); }));
  daemon().Crash();
  EXPECT_EQ(Ending(Alice().AwaitEnd(id)), "EXIT_CODE 1 3");
  EXPECT_EQ(Alice().Output(id), "READY\r\nlast words\r\n");
}

// The terminal is its user's, who can keep the next daemon from opening it.
TEST_F(RealPtmxTest, ASessionThatLockedItsTerminalGoesOnToo) {
  const std::string id =
      Alice().SpawnReady("chmod 0 $(tty); echo READY; read line; echo got-$line");
  daemon().Restart();
  Alice().Write(id, "it\r");
  EXPECT_EQ(Ending(Alice().AwaitEnd(id)), "SUCCESS 1 0");
  EXPECT_EQ(Alice().Output(id), "READY\r\nit\r\ngot-it\r\n");
}

}  // namespace
}  // namespace ptyd::test
