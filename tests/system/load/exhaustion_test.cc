// The guest runs out of PTYs, or the daemon of descriptors. The error is clear, and passes.

#include <sys/mount.h>

#include <cerrno>
#include <list>
#include <memory>

#include "proto/limits.h"
#include "tests/support/descriptors.h"
#include "tests/system/load/load_test.h"

namespace ptyd::test {
namespace {

class Exhaustion : public LoadTest {
 protected:
  void SetUp() override {
    // Elsewhere, these would be the limits of somebody's machine.
    ASSERT_EQ(Contents("/run/systemd/container"), "testbed\n");
    LoadTest::SetUp();
    fd_limit_ = std::make_unique<FdLimit>(pid_);
  }

  void TearDown() override {
    if (!fd_limit_) return;
    fd_limit_.reset();
    LimitPtys(1 << 20);
    LoadTest::TearDown();
  }

  // The guest has a devpts of its own. The other options are those of tests/guest/init.
  static void LimitPtys(int count) {
    const std::string options = absl::StrCat("ptmxmode=666,mode=620,gid=5,max=", count);
    ASSERT_EQ(mount(nullptr, "/dev/pts", nullptr, MS_REMOUNT, options.c_str()), 0);
  }

  static void ExpectOutOfFds(const wire::Reply& reply) {
    EXPECT_CONTAINS(RefusalAndCause(reply), "LIMIT_REACHED: the daemon is at a system limit");
    EXPECT_EQ(reply.error().system_error(), EMFILE);
  }

  std::unique_ptr<FdLimit> fd_limit_;
};

TEST_F(Exhaustion, OfPtys) {
  Driver alice(daemon(), "alice");
  LimitPtys(2);
  const std::string first = alice.Spawn("exec cat");
  alice.Spawn("exec cat");
  EXPECT_CONTAINS(RefusalAndCause(alice.Ask(SpawnRequest({"true"}))),
                  "LIMIT_REACHED: the host is at its limit of PTYs");
  EXPECT_EQ(alice.List().size(), 2);

  // A finished session needs none. systemd drops its copy a moment after it is told to.
  alice.Stop(first);
  EXPECT_TRUE(Eventually([&] { return alice.Ask(SpawnRequest({"true"})).has_session(); }));
}

TEST_F(Exhaustion, OfFdsAtEachStepOfASpawn) {
  // The first session opens what the daemon then keeps, such as its socket to the journal.
  ExpectServed("alice");
  Driver alice(daemon(), "alice");
  const size_t in_use = daemon().CountFds();
  wire::Reply reply;
  for (size_t spare = 0; !reply.has_session(); ++spare) {
    SCOPED_TRACE(spare);
    ASSERT_LT(spare, 100);
    ASSERT_TRUE(alice.List().empty());
    fd_limit_->Set(in_use + spare);
    reply = alice.Ask(SpawnRequest({"true"}));
    if (reply.has_error()) ExpectOutOfFds(reply);
  }
  EXPECT_EQ(Ending(alice.AwaitEnd(reply.session().id())), "SUCCESS 1 0");
  alice.Remove(reply.session().id());
  EXPECT_TRUE(Eventually([&] { return daemon().CountFds() <= in_use; }));
}

TEST_F(Exhaustion, OfFdsByConnectionsLeavesSessionsWorking) {
  Driver bob(daemon(), "bob");
  const std::string id = bob.Spawn("exec cat");
  const size_t in_use = daemon().CountFds();
  fd_limit_->Set(in_use + 60);
  std::list<Connection> alices;
  wire::Request hello;
  hello.mutable_hello()->set_version(kProtocolVersion);
  do {
    alices.emplace_back(daemon().socket_path(), "alice", Connection::kSilent);
  } while (alices.back().TryReceive(alices.back().Send(hello)));
  ExpectOutOfFds(alices.back().Receive(0));
  ExpectOutOfFds(bob.Ask(SpawnRequest({"true"})));
  bob.Write(id, "key");
  bob.AwaitOutput(id, "key");
  EXPECT_EQ(Ending(bob.Stop(id)), "STOPPED 2 15");
  bob.Remove(id);
  EXPECT_TRUE(
      Eventually([&] { return daemon().Property("ptyd.service", "NFileDescriptorStore") == "0"; }));

  alices.clear();
  ASSERT_TRUE(Eventually([&] { return daemon().CountFds() <= in_use; }));
  ExpectServed("alice");
}

}  // namespace
}  // namespace ptyd::test
