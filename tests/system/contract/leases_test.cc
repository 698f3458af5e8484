// A leased session goes with its holder.

#include <csignal>

#include "proto/limits.h"
#include "tests/system/contract/contract.h"

namespace ptyd::test {
namespace {

constexpr char kLeaseToken[] = "a lease";

wire::Request Leased(const std::string& script, uint32_t grace_ms = 0) {
  wire::Request request = ScriptRequest(script);
  request.mutable_spawn()->mutable_lease()->set_token(kLeaseToken);
  request.mutable_spawn()->mutable_lease()->set_grace_ms(grace_ms);
  return request;
}

bool Disappears(Driver& client, const wire::Session& session) {
  return Eventually([&] {
           return Refusal(client.Ask(StatusRequest(session.id()))) == "SESSION_NOT_FOUND";
         }) &&
         !IsAlive(session.pid());
}

// A session that goes with `holder` shows when the daemon has dealt with the hang-up.
void HangUp(std::optional<Driver>& holder, Driver& observer) {
  wire::Request request = Leased("exec cat");
  request.mutable_spawn()->mutable_lease()->set_token("a witness");
  const wire::Session witness = holder->Spawn(request);
  holder.reset();
  ASSERT_TRUE(Disappears(observer, witness));
}

TEST_P(Contract, OnlyLeasedSessionsGoWithTheirClient) {
  std::optional<Driver> holder = Connect();
  const wire::Session first = holder->Spawn(Leased("exec cat"));
  const wire::Session ended = holder->AwaitEnd(holder->Spawn(Leased("true")).id());
  const std::string free = holder->Spawn("exec cat");
  holder.reset();
  EXPECT_TRUE(Disappears(client(), first));
  EXPECT_TRUE(Disappears(client(), ended));
  EXPECT_EQ(Ending(client().Status(free)), "STATE_RUNNING");
}

TEST_P(Contract, AClientThatLeavesDuringItsSpawnLeavesNothing) {
  NoteResources();
  for (int i = 0; i < 10; ++i) Connect().Send(Leased("exec cat"));
  client().Remove(client().Spawn("true"));
  EXPECT_TRUE(Eventually([&] { return client().List().empty(); }));
  ExpectNothingLeft();
}

TEST_P(Contract, AnotherConnectionCanHoldALease) {
  std::optional<Driver> first = Connect();
  std::optional<Driver> second = Connect();
  const wire::Session session = first->Spawn(Leased("exec cat"));
  wire::Request hold;
  hold.mutable_hold_lease()->set_token(kLeaseToken);
  second->Call(hold);
  HangUp(first, client());
  EXPECT_EQ(Ending(client().Status(session.id())), "STATE_RUNNING");
  second.reset();
  EXPECT_TRUE(Disappears(client(), session));
}

TEST_P(Contract, ALeaseLastsForItsGrace) {
  std::optional<Driver> holder = Connect();
  const wire::Session session = holder->Spawn(Leased("exec cat", 400));
  const TimePoint left = MonotonicNow();
  holder.reset();
  EXPECT_TRUE(Disappears(client(), session));
  EXPECT_GE(MonotonicNow() - left, std::chrono::milliseconds(400));
}

TEST_P(Contract, ADroppedLeaseLetsTheSessionLive) {
  std::optional<Driver> holder = Connect();
  const std::string id = holder->Spawn(Leased("exec cat")).id();
  wire::Request drop = RequestOn(id);
  drop.mutable_drop_lease()->set_token(kLeaseToken);
  holder->Call(drop);
  HangUp(holder, client());
  EXPECT_EQ(Ending(client().Status(id)), "STATE_RUNNING");
  EXPECT_FALSE(client().Status(id).leased());
}

TEST_P(Contract, ALosslessLeasePausesTheCommandRatherThanLoseOutput) {
  constexpr uint64_t kFloodBytes = 3 * kDefaultRingBytes;
  wire::Request request = Leased("head -c " + std::to_string(kFloodBytes) + " /dev/zero");
  request.mutable_spawn()->mutable_lease()->set_lossless(true);
  const std::string id = client().Spawn(request).id();
  ASSERT_TRUE(
      Eventually([&] { return client().Status(id).cursor() > kDefaultRingBytes * 9 / 10; }));

  wire::Request watch = WatchRequest(id);
  watch.mutable_watch()->set_lease_token(kLeaseToken);
  const uint64_t stream = client().Send(watch);
  uint64_t cursor = 0;
  for (wire::Reply reply = client().Receive(stream); !reply.has_done();
       reply = client().Receive(stream)) {
    ASSERT_FALSE(reply.event().has_gap());
    cursor += reply.event().output().data().size();
    wire::Request ack;
    ack.mutable_ack()->set_stream(stream);
    ack.mutable_ack()->set_cursor(cursor);
    client().Send(ack);
  }
  EXPECT_EQ(cursor, kFloodBytes);
}

TEST_P(Contract, KillingRunStopsItsCommand) {
  Process run(PtyctlCommand({"run", "--", "sh", "-c", "echo READY; exec sleep 300"}, user()));
  run.Expect("READY");
  const wire::Session session = client().List().at(0);
  run.Signal(SIGKILL);
  EXPECT_TRUE(Disappears(client(), session));
}

}  // namespace
}  // namespace ptyd::test
