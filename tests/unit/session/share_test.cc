#include "supervisor/daemon/loop/share.h"

#include <sys/epoll.h>

#include <deque>
#include <future>
#include <list>
#include <string>
#include <utility>
#include <vector>

#include "base/io.h"
#include "supervisor/daemon/storage/encoded_fields.h"
#include "tests/unit/session/session_fixture.h"

namespace ptyd::test {
namespace {

using std::chrono::milliseconds;

class ShareTest : public SessionFixture {
 protected:
  // So many timers of alice's, all due now, each of which takes a millisecond.
  void GiveAliceWork(int steps) {
    for (int i = 0; i < steps; ++i) {
      timers_.push_back(alice_.After({}, [this] {
        host_.loop.Spend(milliseconds(1));
        ++alices_steps_;
      }));
    }
  }

  void KeepBobActive() {
    bobs_timer_ = bob_.After(milliseconds(100), [this] { KeepBobActive(); });
  }

  Share& alice_ = host_.shares.Of(kAliceUid);
  Share& bob_ = host_.shares.Of(kBobUid);
  int alices_steps_ = 0;
  std::vector<std::unique_ptr<Subscription>> timers_;
  std::unique_ptr<Subscription> bobs_timer_;
};

TEST_F(ShareTest, AUserWaitsForOneTurnOfAnothersHoweverMuchThatOneHasToDo) {
  GiveAliceWork(1000);
  int steps_before_bob = -1;
  const auto bobs = bob_.After({}, [&] { steps_before_bob = alices_steps_; });
  host_.loop.Run(std::chrono::seconds(5));
  EXPECT_EQ(steps_before_bob, 1);
  EXPECT_EQ(alices_steps_, 1000);
}

TEST_F(ShareTest, AloneAUserHasTheWholeLoop) {
  const TimePoint start = host_.loop.Now();
  GiveAliceWork(1000);
  host_.loop.Run(std::chrono::seconds(1));
  EXPECT_EQ(alices_steps_, 1000);
  EXPECT_EQ(host_.loop.Now() - start, std::chrono::seconds(1));
}

TEST_F(ShareTest, BesideAnActiveUserOneHasHalfOfIt) {
  KeepBobActive();
  host_.loop.Run(milliseconds(100));
  GiveAliceWork(5000);
  host_.loop.Run(std::chrono::seconds(4));
  // And the burst.
  EXPECT_NEAR(alices_steps_, 2050, 5);
}

TEST_F(ShareTest, NoPipeWorkWaitsBehindAJobThatIsStuck) {
  std::deque<Worker::Job> posted;
  Shares shares(host_.loop, [&](Worker::Job job) { posted.push_back(std::move(job)); });
  int done = 0;
  for (int i = 0; i < 21; ++i) {
    shares.Of(kAliceUid).RunPipeWork([&] { return Worker::Completion([&] { ++done; }); });
  }
  host_.loop.Run();
  // The first never returns.
  for (posted.pop_front(); !posted.empty(); posted.pop_front()) {
    posted.front()()();
    host_.loop.Run();
  }
  EXPECT_EQ(done, 20);
}

TEST_F(ShareTest, ReadyDescriptorsTakeTurns) {
  std::list<Pipe> pipes;
  std::vector<std::unique_ptr<FdWatch>> watches;
  std::string order;
  for (const char name : {'a', 'b', 'c'}) {
    const Pipe& pipe = pipes.emplace_back(MakePipe().value());
    watches.push_back(alice_
                          .Watch(pipe.write_end.get(), EPOLLOUT,
                                 [&, name](uint32_t) {
                                   order += name;
                                   if (order.size() == 6) watches.clear();
                                 })
                          .value());
  }
  host_.loop.Run();
  EXPECT_EQ(order, "abcabc");
}

TEST_F(ShareTest, AWatchForNothingHearsNoHangUp) {
  Pipe pipe = MakePipe().value();
  int reports = 0;
  std::unique_ptr<FdWatch> watch;
  watch = alice_
              .Watch(pipe.read_end.get(), 0,
                     [&](uint32_t) {
                       ++reports;
                       watch->SetEvents(0);
                     })
              .value();
  pipe.write_end.Reset();
  host_.loop.Run();
  EXPECT_EQ(reports, 0);
  watch->SetEvents(EPOLLIN);
  host_.loop.Run();
  EXPECT_EQ(reports, 1);
}

TEST_F(ShareTest, AScreensDebtPausesOnlyThatUsersScreens) {
  alice_.SpendHelperTime(milliseconds(750));
  EXPECT_EQ(alice_.HelperPause(), milliseconds(1000));
  EXPECT_EQ(bob_.HelperPause(), milliseconds(0));
  bool done = false;
  alice_.long_work.Run([&] { return [&] { done = true; }; });
  host_.loop.Run();
  EXPECT_TRUE(done);
}

TEST_F(ShareTest, JobsRunInOrderEachOnceThePreviousIsPaidForUnlessWithdrawn) {
  Duration debt{};
  OffLoopQueue queue(
      alice_, [](const Worker::Job& job) { job()(); },
      {.spend = [&](Duration) { debt = milliseconds(100); }, .pause = [&] { return debt; }});
  std::string done;
  const auto job = [&done](char name) {
    return [&done, name] { return [&done, name] { done += name; }; };
  };
  queue.Run(job('a'));
  queue.RunWhileWanted(job('b')).reset();
  queue.Run(job('c'));
  host_.loop.Run(milliseconds(99));
  EXPECT_EQ(done, "a");
  host_.loop.Run(milliseconds(1));
  EXPECT_EQ(done, "ac");
}

TEST_F(ShareTest, AKeptCommandLineIsChargedUntilItsSessionIsGone) {
  wire::Spawn spawn = SpawnNamed("a");
  spawn.add_argv(std::string(100'000, 'x'));
  Session& session = *host_.Run(spawn).value();
  host_.End(session);
  EXPECT_GT(alice_.memory.used(), 100'000);
  EXPECT_EQ(bob_.memory.used(), 0);
  session.Remove({});
  host_.loop.Run();
  EXPECT_EQ(alice_.memory.used(), 0);
}

TEST_F(ShareTest, UsersTakeTurnsOnAWorker) {
  std::string order;
  std::promise<void> all_posted;
  {
    const std::unique_ptr<Worker> worker = Worker::Create(host_.loop).value();
    worker->Post([&] {
      all_posted.get_future().wait();
      return nullptr;
    });
    for (const char name : std::string("aaab")) {
      worker->Post(name == 'a' ? kAliceUid : kBobUid, [&order, name] {
        order += name;
        return nullptr;
      });
    }
    all_posted.set_value();
  }
  EXPECT_EQ(order, "abaa");
}

TEST(EncodedFieldsTest, EncodedArgumentsParseAsASessions) {
  const std::vector<std::string> arguments = {"", "a", std::string(127, 'b'),
                                              std::string(20'000, '\x52')};
  wire::Spawn spawn;
  spawn.mutable_argv()->Assign(arguments.begin(), arguments.end());
  wire::Session session;
  ASSERT_TRUE(session.ParseFromString(EncodeArgv(spawn.argv())));
  EXPECT_EQ(std::vector(session.argv().begin(), session.argv().end()), arguments);
}

TEST(EncodedFieldsTest, AFieldThatIsCutShortIsNotTaken) {
  std::string whole;
  AppendField(300, std::string(200, 'x'), whole);
  for (size_t size = 0; size <= whole.size(); ++size) {
    std::string_view part(whole.data(), size);
    EXPECT_EQ(TakeField(part).has_value(), size == whole.size());
  }
}

}  // namespace
}  // namespace ptyd::test
