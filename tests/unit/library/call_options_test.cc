#include <chrono>
#include <string>

#include "client/pool/client_pool.h"
#include "tests/unit/library/scripted_daemon.h"

namespace ptyd::test {
namespace {

using namespace std::chrono_literals;

class CallOptionsTest : public ScriptedDaemonTest {
 protected:
  // Makes a call that succeeds, and returns the owner that it was sent with.
  std::string OwnerOfCall(Client& caller) {
    auto call = Begin([&] { return caller.Status("s"); });
    const wire::Request request = Expect(wire::Request::kStatus);
    Answer(request, SessionReply());
    Ok(call.get());
    return request.owner();
  }

  static Canceller Fired() {
    Canceller canceller = Ok(Canceller::Create());
    canceller.Cancel();
    return canceller;
  }

  void ExpectWithdrawn(wire::Request::BodyCase kind) {
    const uint64_t id = Expect(kind).id();
    EXPECT_EQ(Expect(wire::Request::kCancel).cancel().request(), id);
  }
};

TEST_F(CallOptionsTest, AnOwnerAppliesOnlyThroughWith) {
  Client agent = client().With({.owner = "agent"});
  Client anyone = agent.With({.owner = ""});
  Client inheriting = agent.With({.timeout = 1min});
  EXPECT_EQ(OwnerOfCall(agent), "agent");
  EXPECT_EQ(OwnerOfCall(anyone), "");
  EXPECT_EQ(OwnerOfCall(inheriting), "agent");
  EXPECT_EQ(OwnerOfCall(client()), "me");
}

TEST_F(CallOptionsTest, ATimeoutWithdrawsOnlyThatCall) {
  EXPECT_EQ(GetErrorReason(client().With({.timeout = 1ms}).Stop("s").status()),
            ErrorReason::kTimedOut);
  ExpectWithdrawn(wire::Request::kStop);
  EXPECT_EQ(OwnerOfCall(client()), "me");
}

TEST_F(CallOptionsTest, ADeadlineEndsEvenAWrite) {
  EXPECT_EQ(GetErrorReason(client().With({.deadline = After(20ms)}).Write("s", "x").status()),
            ErrorReason::kTimedOut);
}

TEST_F(CallOptionsTest, NothingIsSentAfterTheDeadline) {
  Client late = client().With({.deadline = kNoWait});
  EXPECT_EQ(GetErrorReason(late.Remove("s")), ErrorReason::kTimedOut);
  EXPECT_EQ(GetErrorReason(late.Watch("s").status()), ErrorReason::kTimedOut);
  EXPECT_TRUE(Quiet());
}

TEST_F(CallOptionsTest, ACancellerAppliesOnlyThroughWithAndCanBeLifted) {
  Client cancelled = client().With({.canceller = Fired()});
  EXPECT_EQ(GetErrorReason(cancelled.Check()), ErrorReason::kCancelled);
  ExpectWithdrawn(wire::Request::kCheck);
  Client lifted = cancelled.With({.canceller = Canceller::None()});
  EXPECT_EQ(OwnerOfCall(lifted), "me");
  EXPECT_EQ(OwnerOfCall(client()), "me");
}

TEST_F(CallOptionsTest, AStreamKeepsTheOptionsThatItWasOpenedWith) {
  const Canceller canceller = Ok(Canceller::Create());
  auto watching =
      Begin([&] { return client().With({.owner = "agent", .canceller = canceller}).Watch("s"); });
  AnswerWatch(0);
  Stream stream = Ok(watching.get());
  Ok(stream.Type("x"));
  EXPECT_EQ(Expect(wire::Request::kWrite).owner(), "agent");
  canceller.Cancel();
  EXPECT_EQ(GetErrorReason(stream.Next(After(kStepTimeout)).status()), ErrorReason::kCancelled);
}

TEST_F(CallOptionsTest, SetCancellerReachesAStreamThatIsAlreadyOpen) {
  Stream stream = Watch({});
  client().set_canceller(Fired());
  EXPECT_EQ(GetErrorReason(stream.Next(After(kStepTimeout)).status()), ErrorReason::kCancelled);
  client().set_canceller(std::nullopt);
  EXPECT_FALSE(Ok(stream.Next(After(1ms))).has_value());
}

TEST_F(CallOptionsTest, APoolReusesTheConnectionButNotTheOptions) {
  ClientPool pool(client().With({}));
  ClientPool::Loan first = Ok(pool.Borrow({.owner = "agent"}));
  auto call = Begin([&] { return first->Remove("s"); });
  Accept();
  const wire::Request request = Expect(wire::Request::kRemove);
  Answer(request, DoneReply());
  Ok(call.get());
  EXPECT_EQ(request.owner(), "agent");
  first->set_canceller(Fired());
  first.reset();
  EXPECT_EQ(OwnerOfCall(*Ok(pool.Borrow())), "me");
}

}  // namespace
}  // namespace ptyd::test
