#include "supervisor/daemon/session/leases.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "tests/unit/session/session_fixture.h"

namespace ptyd::test {
namespace {

class LeasesTest : public SessionFixture {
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

// A process that lives until it is told to end.
class Holder {
 public:
  Holder() : pid_(fork()) {
    if (pid_ == 0) _exit(pause());
  }
  ~Holder() { End(); }

  pid_t pid() const { return pid_; }
  void End() {
    if (pid_ > 0 && kill(pid_, SIGKILL) == 0) waitpid(std::exchange(pid_, 0), nullptr, 0);
  }

 private:
  pid_t pid_;
};

TEST_F(LeasesTest, AcrossRestartsItLastsAsLongAsItsHoldersProcess) {
  Holder holder;
  auto connection = host_.core->leases.Hold(kAliceUid, "token", holder.pid());
  StartLeased("a", 100);
  // As when the daemon exits.
  connection.reset();
  for (int restarts = 0; restarts < 2; ++restarts) {
    host_.Restart();
    EXPECT_FALSE(StoppedAfter(3'600'000));
  }
  holder.End();
  EXPECT_FALSE(StoppedAfter(99));
  EXPECT_TRUE(StoppedAfter(1));
}

TEST_F(LeasesTest, AProcessThatConnectsAgainCanLetGoByClosing) {
  const Holder holder;
  StartLeased("a", 100);
  host_.core->leases.HoldWhileAlive(kAliceUid, "token", holder.pid());
  EXPECT_FALSE(StoppedAfter(1000));
  host_.core->leases.Hold(kAliceUid, "token", holder.pid()).reset();
  EXPECT_TRUE(StoppedAfter(100));
}

TEST_F(LeasesTest, AHolderThatHadLetGoIsNotRememberedByTheNextDaemon) {
  const Holder holder;
  auto connection = host_.core->leases.Hold(kAliceUid, "token", holder.pid());
  StartLeased("a", 100);
  connection.reset();
  EXPECT_FALSE(StoppedAfter(1));
  host_.Restart();
  EXPECT_TRUE(StoppedAfter(60'000));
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
