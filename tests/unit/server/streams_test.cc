// What `watch` and `watch_list` send, and when.

#include <string>

#include "absl/strings/str_cat.h"
#include "tests/unit/server/server_test.h"

namespace ptyd::test {
namespace {

class StreamsTest : public ServerTest {
 protected:
  static wire::Request WatchOf(const Session& session) {
    wire::Request request = On(session);
    request.mutable_watch()->set_since(0);
    return request;
  }

  // A word for each reply that has come since the last call.
  static std::string News(PairedClient& client) {
    std::string words;
    for (const wire::Reply& reply : client.Replies())
      absl::StrAppend(&words, words.empty() ? "" : " ", WordFor(reply));
    return words;
  }

 private:
  static std::string WordFor(const wire::Reply& reply) {
    const wire::Event& event = reply.event();
    if (reply.has_error()) return wire::Error::Reason_Name(reply.error().reason());
    if (reply.has_session()) return "opened";
    if (event.has_output()) return "'" + event.output().data() + "'";
    if (event.has_gap()) return absl::StrCat("gap-to-", event.gap().to());
    if (event.has_state())
      return absl::StrCat(event.state().name(), ":", wire::State_Name(event.state().state()));
    if (event.has_removed()) return "removed";
    if (event.has_synced()) return "synced";
    return reply.has_done() ? "done" : "other";
  }
};

TEST_F(StreamsTest, AWatchEndsAfterTheLastByteAndTheResult) {
  Session& session = Start("a");
  PairedClient& client = Connect();
  client.Send(WatchOf(session));
  host_.Print(session, "hi");
  host_.End(session);
  EXPECT_EQ(News(client), "opened 'hi' a:STATE_EXITED done");
}

TEST_F(StreamsTest, NoMoreThanTheWindowIsSentBeyondTheLastAck) {
  Session& session = Start("a");
  host_.Print(session, "abcdefg");
  PairedClient& client = Connect();
  wire::Request watch = WatchOf(session);
  watch.mutable_watch()->set_window_bytes(3);
  wire::Request ack;
  ack.mutable_ack()->set_stream(client.Send(watch));
  EXPECT_EQ(News(client), "opened 'abc'");
  ack.mutable_ack()->set_cursor(2);
  client.Send(ack);
  EXPECT_EQ(News(client), "'de'");
}

TEST_F(StreamsTest, WhatHasLeftTheRingIsAGap) {
  Session& session = Start("a");
  for (int i = 0; i < 4; ++i) host_.Print(session, std::string(128, 'x'));
  PairedClient& client = Connect();
  client.Send(WatchOf(session));
  EXPECT_EQ(News(client), "opened gap-to-256 '" + std::string(256, 'x') + "'");
}

TEST_F(StreamsTest, RemovalEndsAWatchThatIsBehindAndFreesTheSession) {
  Session& session = Start("a");
  const std::weak_ptr<Session> kept = session.weak_from_this();
  host_.Print(session, "abcdefg");
  PairedClient& client = Connect();
  wire::Request watch = WatchOf(session);
  watch.mutable_watch()->set_window_bytes(3);
  client.Send(watch);
  host_.End(session);
  session.Remove({});
  EXPECT_EQ(News(client), "opened 'abc' SESSION_NOT_FOUND");
  EXPECT_TRUE(kept.expired());
}

TEST_F(StreamsTest, ACancelledWatchSendsNoMore) {
  Session& session = Start("a");
  PairedClient& client = Connect();
  wire::Request cancel;
  cancel.mutable_cancel()->set_request(client.Send(WatchOf(session)));
  client.Send(cancel);
  host_.Print(session, "late");
  EXPECT_EQ(News(client), "opened CANCELLED");
}

TEST_F(StreamsTest, AListStreamFollowsTheCallersOwnSessions) {
  Session& first = Start("a");
  Start("bobs", kBobUid);
  PairedClient& client = Connect();
  wire::Request watch;
  watch.mutable_watch_list()->set_activity(true);
  client.Send(watch);
  EXPECT_EQ(News(client), "a:STATE_RUNNING synced");
  Start("bobs too", kBobUid);
  first.Remove({});
  EXPECT_EQ(News(client), "a:STATE_STOPPING");
  host_.End(first, wire::Outcome::STOPPED);
  // The release of its unit is a change too.
  EXPECT_EQ(News(client), "a:STATE_EXITED a:STATE_EXITED removed");
}

TEST_F(StreamsTest, ASandboxCannotDetachWhoeverWatchesItFromOutside) {
  wire::Spawn spawn = SpawnNamed("");
  spawn.set_sandbox("dev");
  const std::string no_owner;
  const auto start_as = [&](const Credentials& caller, int commands) {
    host_.core->spawner.Spawn({caller, no_owner, spawn}, [](const auto& /*session*/) {});
    host_.loop.Run();
    for (int i = 0; i < commands; ++i) {
      host_.CommandOf(*host_.sessions().back()).Report(LaunchReport::kExecuting);
      host_.loop.Run();
    }
  };
  // The keeper, and then the session that it was made for.
  start_as({.uid = kAliceUid}, 2);
  const std::string sandbox_id = host_.sessions().front()->id();
  start_as({.uid = kAliceUid, .sandbox_id = sandbox_id}, 1);
  const Session& session = *host_.sessions().back();
  ASSERT_TRUE(session.spec().from_inside());
  wire::Request watch = WatchOf(session);
  watch.mutable_watch()->set_viewer(true);
  watch.mutable_watch()->mutable_place();
  wire::Request detach = On(session);
  detach.mutable_detach();

  PairedClient& inside = Connect(kAliceUid, sandbox_id);
  inside.Ask(watch);
  EXPECT_EQ(VerdictOf(Connect(kAliceUid, sandbox_id).Ask(detach)), "OK");
  EXPECT_EQ(News(inside), "DETACHED");

  Connect().Ask(watch);
  EXPECT_EQ(VerdictOf(inside.Ask(detach)), "DENIED: that cannot be done from inside a sandbox");
  EXPECT_EQ(session.viewers(), 1);
}

TEST_F(StreamsTest, AListStreamThatOutgrowsTheShareEnds) {
  PairedClient& client = Connect();
  wire::Request watch;
  watch.mutable_watch_list();
  client.Send(watch);
  const Allowance::Claim all(alices_share_.memory, Share::kMaxMemoryBytes);
  Start("a");
  EXPECT_EQ(News(client), "synced LIMIT_REACHED");
}

}  // namespace
}  // namespace ptyd::test
