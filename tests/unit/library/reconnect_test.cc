#include <cerrno>
#include <chrono>
#include <csignal>

#include "tests/unit/library/scripted_daemon.h"

namespace ptyd::test {
namespace {

class ReconnectTest : public ScriptedDaemonTest {
 protected:
  // Takes a request, and breaks the connection instead of answering.
  wire::Request Drop(wire::Request::BodyCase kind) {
    wire::Request request = Expect(kind);
    HangUp();
    return request;
  }
};

TEST_F(ReconnectTest, ASpawnIsSentAgainWithItsTokenAfterItsLeaseIsHeld) {
  const Lease lease = client().NewLease();
  auto spawn = Begin([&] { return client().Spawn({.argv = {"true"}, .lease = lease}); });
  const wire::Request first = Drop(wire::Request::kSpawn);
  Accept();
  EXPECT_EQ(Expect(wire::Request::kHoldLease).hold_lease().token(), lease.token);
  const wire::Request second = Expect(wire::Request::kSpawn);
  Answer(second, SessionReply());
  EXPECT_EQ(Ok(spawn.get()).id, "pty_1");
  EXPECT_NE(first.spawn().token(), "");
  EXPECT_EQ(second.spawn().token(), first.spawn().token());
}

TEST_F(ReconnectTest, AWriteIsSentAgainMarkedAsARetry) {
  auto write = Begin([&] { return client().Write("s", "text"); });
  const wire::Request first = Drop(wire::Request::kWrite);
  Accept();
  const wire::Request second = Expect(wire::Request::kWrite);
  Answer(second, WrittenReply());
  Ok(write.get());
  EXPECT_FALSE(first.write().retry());
  EXPECT_TRUE(second.write().retry());
  EXPECT_EQ(second.write().writer(), first.write().writer());
}

TEST_F(ReconnectTest, ASignalIsNeverSentTwice) {
  auto signal = Begin([&] { return client().Signal("s", SIGHUP); });
  Drop(wire::Request::kSignal);
  Accept();
  EXPECT_EQ(GetErrorReason(signal.get()), ErrorReason::kUnavailable);
  EXPECT_TRUE(Quiet());
}

TEST_F(ReconnectTest, ARepeatedRemoveThatFindsNothingHasSucceeded) {
  auto repeated = Begin([&] { return client().Remove("s"); });
  Drop(wire::Request::kRemove);
  Accept();
  Answer(Expect(wire::Request::kRemove), ErrorReply(wire::Error::SESSION_NOT_FOUND));
  EXPECT_TRUE(repeated.get().ok());

  auto once = Begin([&] { return client().Remove("s"); });
  Answer(Expect(wire::Request::kRemove), ErrorReply(wire::Error::SESSION_NOT_FOUND));
  EXPECT_EQ(GetErrorReason(once.get()), ErrorReason::kSessionNotFound);
}

TEST_F(ReconnectTest, ARequestThatCostTheConnectionIsNotRepeated) {
  auto check = Begin([&] { return client().Check(); });
  Expect(wire::Request::kCheck);
  Answer(wire::Request(), ErrorReply(wire::Error::LIMIT_REACHED));
  EXPECT_EQ(GetErrorReason(check.get()), ErrorReason::kLimitReached);
}

TEST_F(ReconnectTest, ABreakWhileIdlePutsNothingInDoubt) {
  HangUp();
  auto signal = Begin([&] { return client().Signal("s", SIGHUP); });
  Accept();
  Answer(Expect(wire::Request::kSignal), DoneReply());
  EXPECT_TRUE(signal.get().ok());
}

TEST_F(ReconnectTest, ItGivesUpAfterTheReconnectTimeout) {
  Connect({.reconnect_timeout = std::chrono::milliseconds(30)});
  StopListening();
  auto check = Begin([&] { return client().Check(); });
  Drop(wire::Request::kCheck);
  EXPECT_EQ(GetErrorReason(check.get()), ErrorReason::kUnavailable);
}

TEST_F(ReconnectTest, ADaemonWhoseSessionsEndWithItIsNotWaitedFor) {
  LoseSessionsOnExit();
  Connect({});
  auto check = Begin([&] { return client().Check(); });
  Drop(wire::Request::kCheck);
  EXPECT_EQ(GetErrno(check.get()), ECONNRESET);
}

TEST_F(ReconnectTest, AnAnswerOfTheWrongKindIsAnError) {
  auto status = Begin([&] { return client().Status("s").status(); });
  Answer(Expect(wire::Request::kStatus), DoneReply());
  EXPECT_EQ(status.get().message(), "the supervisor sent an answer of the wrong kind");
}

}  // namespace
}  // namespace ptyd::test
