// Who can see a session, what it is called, that nothing happens twice, and how long it is kept.

#include "proto/features.h"
#include "proto/limits.h"
#include "tests/system/contract/contract.h"

namespace ptyd::test {
namespace {

wire::Request By(const std::string& owner, wire::Request request) {
  request.set_owner(owner);
  return request;
}

wire::Request Named(const std::string& name, const std::string& script) {
  wire::Request request = ScriptRequest(script);
  request.mutable_spawn()->set_name(name);
  return request;
}

std::string PolicyWith(const std::string& section) {
  return "version = 1\n" + section + "\n[profiles.default]\ndefault_for = ['*']\n";
}

Args ListedIds(Driver& client) {
  Args ids;
  for (const wire::Session& session : client.List()) ids.push_back(session.id());
  return ids;
}

// The answer must not even show that the session exists.
void ExpectHidden(Driver& client, const std::string& owner, const std::string& key) {
  for (const wire::Request& request :
       {StatusRequest(key), ReadRequest(key), WatchRequest(key), WriteRequest(key, "x"),
        ResizeRequest(key, 1, 1), SignalRequest(key, 9), StopRequest(key), RemoveRequest(key)}) {
    const wire::Reply reply = client.Ask(By(owner, request));
    EXPECT_EQ(Refusal(reply), "SESSION_NOT_FOUND") << request.body_case();
    EXPECT_EQ(reply.error().message(), "PTY session not found: " + key);
  }
}

TEST_P(Contract, AnOwnerSeesOnlyItsOwnAndAPersonSeesAll) {
  const wire::Session first = client().Spawn(By("first", Named("server", "exec cat")));
  const wire::Session second = client().Spawn(By("second", ScriptRequest("exec cat")));
  for (const std::string& key : {first.id(), first.unit_name(), first.name()}) {
    ExpectHidden(client(), "second", key);
    EXPECT_EQ(client().Status(key).id(), first.id());
  }
  wire::Request list;
  list.mutable_list();
  const wire::Sessions seen = client().Call(By("second", list)).sessions();
  ASSERT_EQ(seen.sessions_size(), 1);
  EXPECT_EQ(seen.sessions(0).id(), second.id());
  EXPECT_EQ(ListedIds(client()), (Args{first.id(), second.id()}));
  EXPECT_EQ(Ending(client().Status(first.id())), "STATE_RUNNING");
}

TEST_P(Contract, AnotherUserCannotReachASession) {
  const wire::Session session = client().Spawn(Named("mine", "exec cat"));
  const std::string other = user() == "alice" ? "bob" : "alice";
  if (!Offers(feature::kRootPolicy)) {
    const Finished check =
        Execute({.argv = {"python3", "-c",
                          "import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1])",
                          server().socket_path()},
                 .user = other});
    EXPECT_CONTAINS(check.err, "PermissionError");
    return;
  }
  Driver stranger(server(), other);
  for (const std::string& key : {session.id(), session.unit_name(), session.name()})
    ExpectHidden(stranger, "", key);
  EXPECT_EQ(stranger.List().size(), 0);
  EXPECT_EQ(Refusal(stranger.Ask(Named("mine", "true"))), "none");
  EXPECT_EQ(Ending(client().Status("mine")), "STATE_RUNNING");
}

TEST_P(Contract, ANameIsUniqueAmongAnOwnersLiveSessions) {
  const std::string old = client().Spawn(Named("build", "exec cat")).id();
  EXPECT_EQ(Refusal(client().Ask(Named("build", "true"))), "NAME_TAKEN");
  EXPECT_EQ(Refusal(client().Ask(By("agent", Named("build", "exec cat")))), "none");
  EXPECT_EQ(client().Stop("build").id(), old);
  const std::string next = client().Spawn(Named("build", "exec cat")).id();
  EXPECT_EQ(client().Status("build").id(), next);
  EXPECT_EQ(Ending(client().Status(old)), "STOPPED 2 15");
}

TEST_P(Contract, OfSpawnsThatRaceForANameOneWins) {
  std::vector<uint64_t> requests(8);
  for (uint64_t& request : requests) request = client().Send(Named("race", "exec cat"));
  int taken = 0;
  for (const uint64_t request : requests)
    taken += Refusal(client().Receive(request)) == "NAME_TAKEN" ? 1 : 0;
  EXPECT_EQ(taken, 7);
  EXPECT_EQ(client().List().size(), 1);
}

TEST_P(Contract, ARepeatedSpawnGetsTheSameSession) {
  const TempDir dir(user());
  wire::Request request = Named("once", "echo ran >> " + dir / "log");
  request.mutable_spawn()->set_token("the token");
  Driver other = Connect();
  const uint64_t racing = other.Send(request);
  const std::string id = client().Spawn(request).id();
  EXPECT_EQ(other.Receive(racing).session().id(), id);
  client().AwaitEnd(id);
  EXPECT_EQ(client().Spawn(request).id(), id);
  EXPECT_EQ(Contents(dir / "log"), "ran\n");
  EXPECT_NE(client().Spawn(By("agent", request)).id(), id);
}

TEST_P(Contract, ARepeatedWriteIsDeliveredOnce) {
  const std::string id = client().SpawnReady("stty -echo; printf READY; exec cat");
  const auto write = [&](uint64_t writer, uint64_t offset, const std::string& data) {
    wire::Request request = WriteRequest(id, data);
    request.mutable_write()->set_writer(writer);
    request.mutable_write()->set_offset(offset);
    Connect().Call(request);
  };
  write(1, 0, "abc");
  write(1, 0, "abc");
  write(2, 0, "-");
  write(1, 0, "abcdef");
  write(1, 6, "\n\x04");
  client().AwaitEnd(id);
  EXPECT_EQ(client().Output(id), "READYabc-def\r\n");
}

TEST_P(Contract, AWriteReturnsTheCursorBeforeItsAnswer) {
  const std::string id = client().SpawnReady("stty -echo; printf READY; read line; printf answer");
  const uint64_t cursor = client().Call(WriteRequest(id, "\n")).written().cursor();
  client().AwaitEnd(id);
  EXPECT_EQ(client().Call(ReadRequest(id, cursor)).chunk().data(), "answer");
}

TEST_P(Contract, OutputThatTheRingDroppedIsAGap) {
  const wire::Session session = client().AwaitEnd(client().Spawn("head -c 3000000 /dev/zero"));
  const wire::Chunk chunk = client().Call(ReadRequest(session.id(), 10)).chunk();
  EXPECT_EQ(chunk.gap().from(), 10);
  EXPECT_EQ(chunk.gap().to(), 3'000'000 - kDefaultRingBytes);
  EXPECT_EQ(chunk.cursor(), chunk.gap().to());
  EXPECT_EQ(chunk.end_cursor(), 3'000'000);
  EXPECT_EQ(session.first_cursor(), chunk.cursor());
}

TEST_P(Contract, TheListStreamFollowsASessionsLife) {
  wire::Request watch;
  watch.mutable_watch_list();
  const uint64_t stream = client().Send(watch);
  ASSERT_TRUE(client().Receive(stream).event().has_synced());
  const std::string id = client().Spawn("read line");
  while (client().Receive(stream).event().state().state() != wire::STATE_RUNNING) continue;
  client().Write(id, "\n");
  wire::Event event;
  while (!event.state().has_outcome()) event = client().Receive(stream).event();
  EXPECT_EQ(Ending(event.state()), "SUCCESS 1 0");
  client().Remove(id);
  while (event.has_state()) event = client().Receive(stream).event();
  EXPECT_EQ(event.removed(), id);
}

TEST_P(Contract, TheOldestFinishedSessionIsEvictedAndNeverARunningOne) {
  UsePolicy(PolicyWith("[retention]\nsessions_per_user = 2"), user());
  Args ids = {client().Spawn("exec cat")};
  for (int i = 0; i < 4; ++i) ids.push_back(client().AwaitEnd(client().Spawn("true")).id());
  const Args kept = {ids[0], ids[3], ids[4]};
  EXPECT_TRUE(Eventually([&] { return ListedIds(client()) == kept; }));
}

TEST_P(Contract, AFinishedSessionMakesWayWhenTheQuotaIsFull) {
  UsePolicy(PolicyWith("[quotas]\nsessions_per_user = 3"), user());
  const std::string running = client().Spawn("exec cat");
  client().AwaitEnd(client().Spawn("true"));
  const std::string newer = client().AwaitEnd(client().Spawn("true")).id();
  const std::string added = client().Spawn("exec cat");
  EXPECT_EQ(ListedIds(client()), (Args{running, newer, added}));
}

TEST_P(Contract, AFinishedSessionGoesAfterItsRetentionTime) {
  UsePolicy(PolicyWith("[retention]\ntime = '1s'"), user());
  const std::string running = client().Spawn("exec cat");
  const TimePoint before_the_end = MonotonicNow();
  client().Spawn("true");
  EXPECT_TRUE(Eventually([&] { return ListedIds(client()) == Args{running}; }));
  EXPECT_GE(MonotonicNow() - before_the_end, std::chrono::seconds(1));
}

}  // namespace
}  // namespace ptyd::test
