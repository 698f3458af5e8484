#include <string>
#include <variant>

#include "tests/unit/library/scripted_daemon.h"

namespace ptyd::test {
namespace {

static_assert(std::variant_size_v<Event> == 12, "new kinds of event belong in AnyEvent");

class StreamTest : public ScriptedDaemonTest {
 protected:
  template <typename Kind>
  static Kind Take(Stream& stream) {
    return OfKind<Kind>(stream.NextAny(After(kStepTimeout)));
  }

  // One that starts at the present end.
  Stream WatchLive(const WatchOptions& options = {}) {
    Stream stream = Watch(options);
    Take<event::CaughtUp>(stream);
    return stream;
  }

  void SendState(const std::string& id, bool exited = false) {
    wire::Reply reply;
    reply.mutable_event()->mutable_state()->set_id(id);
    if (exited) reply.mutable_event()->mutable_state()->mutable_outcome();
    Send(reply);
  }
};

TEST_F(StreamTest, CaughtUpComesExactlyBetweenOldAndNewOutput) {
  Stream stream = Watch({.since = 0}, /*cursor=*/3);
  Send(OutputEvent(0, "oldnew"));
  EXPECT_EQ(Take<event::Output>(stream).data, "old");
  Take<event::CaughtUp>(stream);
  const auto live = Take<event::Output>(stream);
  EXPECT_EQ(live.cursor, 3U);
  EXPECT_EQ(live.data, "new");
}

TEST_F(StreamTest, NextSkipsTheKindsThatEventCannotHold) {
  Stream stream = Watch({});
  EXPECT_FALSE(Ok(stream.Next(kNoWait)).has_value());
  Stream replay = Watch({.since = 0}, /*cursor=*/1);
  Send(OutputEvent(0, "ab"));
  EXPECT_EQ(std::get<event::Output>(Ok(replay.Next(kNoWait)).value()).data, "a");
  EXPECT_EQ(std::get<event::Output>(Ok(replay.Next(kNoWait)).value()).data, "b");
}

TEST_F(StreamTest, AnEventOfANewerDaemonIsIgnored) {
  Stream stream = WatchLive();
  wire::Reply unknown;
  unknown.mutable_event();
  Send(unknown);
  Send(OutputEvent(0, "x"));
  EXPECT_EQ(Take<event::Output>(stream).data, "x");
}

TEST_F(StreamTest, AGapMovesTheCursorAndCanEndTheReplay) {
  Stream stream = Watch({.since = 0}, /*cursor=*/5);
  Send(GapEvent(0, 9));
  EXPECT_EQ(Take<Gap>(stream).to, 9U);
  EXPECT_EQ(stream.cursor(), 9U);
  Take<event::CaughtUp>(stream);
}

TEST_F(StreamTest, ItResumesByIdAtItsCursorAndTellsOfAnUnsizedGapOnce) {
  Stream stream = WatchLive();
  wire::Reply unsized = GapEvent(3, 3);
  unsized.mutable_event()->mutable_gap()->set_unknown_size(true);
  Send(OutputEvent(0, "abc"));
  Send(unsized);
  HangUp();
  Take<event::Output>(stream);
  EXPECT_TRUE(Take<Gap>(stream).unknown_size);
  Take<event::Disconnected>(stream);

  auto reconnected = Begin([&] { Take<event::Reconnected>(stream); });
  Accept();
  AnswerWatch(4);
  reconnected.get();
  EXPECT_EQ(watch().session(), "pty_1");
  EXPECT_EQ(watch().watch().since(), 3U);
  Send(unsized);
  Send(OutputEvent(3, "d"));
  Take<event::Changed>(stream);
  EXPECT_EQ(Take<event::Output>(stream).data, "d");
}

TEST_F(StreamTest, TheOutcomeComesAfterTheLastByte) {
  Stream stream = WatchLive();
  SendState("pty_1", /*exited=*/true);
  Send(OutputEvent(0, "last"));
  Send(DoneReply());
  EXPECT_EQ(Take<event::Output>(stream).data, "last");
  EXPECT_TRUE(Take<event::Changed>(stream).session.outcome.has_value());
  Take<event::Ended>(stream);
  Take<event::Ended>(stream);
}

TEST_F(StreamTest, OutputIsAcknowledgedWhenHalfTheWindowIsTaken) {
  Stream stream = WatchLive({.window_bytes = 8});
  Send(OutputEvent(0, "abc"));
  Take<event::Output>(stream);
  EXPECT_TRUE(Quiet());
  Send(OutputEvent(3, "d"));
  Take<event::Output>(stream);
  EXPECT_EQ(Expect(wire::Request::kAck).ack().cursor(), 4U);
}

TEST_F(StreamTest, AListTellsOfSessionsThatWentDuringABreak) {
  const auto list_only = [&](const std::string& id) {
    const wire::Request request = Expect(wire::Request::kWatchList);
    wire::Reply reply;
    reply.mutable_event()->mutable_state()->set_id(id);
    Answer(request, reply);
    reply.mutable_event()->mutable_synced();
    Answer(request, reply);
  };
  auto watching = Begin([&] { return client().WatchList(); });
  list_only("old");
  Stream stream = Ok(watching.get());
  HangUp();
  Take<event::Changed>(stream);
  Take<event::Synced>(stream);
  Take<event::Disconnected>(stream);

  auto reconnected = Begin([&] { Take<event::Reconnected>(stream); });
  Accept();
  list_only("new");
  reconnected.get();
  EXPECT_EQ(Take<event::Changed>(stream).session.id, "new");
  EXPECT_EQ(Take<event::Removed>(stream).id, "old");
  Take<event::Synced>(stream);
}

TEST_F(StreamTest, KeysOverlapButALargeWriteIsAnsweredFirst) {
  Stream stream = WatchLive();
  Ok(stream.Type("a"));
  Ok(stream.Type(std::string(600, 'b')));
  Ok(stream.Type("c"));
  Answer(Expect(wire::Request::kWrite), WrittenReply());
  const wire::Request large = Expect(wire::Request::kWrite);
  Take<event::Typed>(stream);
  EXPECT_TRUE(Quiet());
  Answer(large, WrittenReply());
  Take<event::Typed>(stream);
  EXPECT_EQ(Expect(wire::Request::kWrite).write().offset(), 601U);
}

TEST_F(StreamTest, ARefusedWriteIsSentAgainInSmallerPieces) {
  Stream stream = WatchLive();
  const std::string text = std::string(1000, 'a') + std::string(1000, 'b');
  Ok(stream.Type(text));
  auto typed = Begin([&] { return Take<event::Typed>(stream); });
  Answer(Expect(wire::Request::kWrite), ErrorReply(wire::Error::LIMIT_REACHED));
  for (const uint64_t offset : {0, 1000}) {
    const wire::Request piece = Expect(wire::Request::kWrite);
    EXPECT_EQ(piece.write().offset(), offset);
    EXPECT_EQ(piece.write().data(), text.substr(offset, 1000));
    Answer(piece, WrittenReply());
  }
  EXPECT_TRUE(typed.get().written.ok());
}

TEST_F(StreamTest, ARefusedKeyFailsIfALaterOneOvertookIt) {
  Stream stream = WatchLive();
  Ok(stream.Type("a"));
  Ok(stream.Type("b"));
  Answer(Expect(wire::Request::kWrite), ErrorReply(wire::Error::LIMIT_REACHED));
  Answer(Expect(wire::Request::kWrite), WrittenReply());
  EXPECT_EQ(GetErrorReason(Take<event::Typed>(stream).written.status()),
            ErrorReason::kLimitReached);
  EXPECT_TRUE(Take<event::Typed>(stream).written.ok());
  EXPECT_EQ(stream.queued_input(), 0U);
}

}  // namespace
}  // namespace ptyd::test
