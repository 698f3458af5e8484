#include "ptyd/viewer.h"

#include <gmock/gmock.h>

#include <string>
#include <string_view>

#include "terminal/snapshot.h"
#include "tests/unit/library/scripted_daemon.h"

namespace ptyd::test {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

constexpr char kAskPosition[] = "\x1b[6n";
constexpr char kEnterAlternate[] = "\x1b[?1049h";
constexpr char kLeaveAlternate[] = "\x1b[?1049l";

class ViewerTest : public ScriptedDaemonTest {
 protected:
  template <typename Kind>
  static Kind Take(Viewer& viewer) {
    return OfKind<Kind>(viewer.Next(After(kStepTimeout)));
  }

  Viewer ViewLive(const ViewerOptions& options = {}, const WatchOptions& watch = {}) {
    Viewer viewer = Viewer::FromReplay(client(), Watch(watch), options);
    Take<event::CaughtUp>(viewer);
    return viewer;
  }

  // What the terminal gets when the session prints `output`.
  std::string Shown(Viewer& viewer, const std::string& output) {
    Send(OutputEvent(viewer.cursor(), output));
    return Take<event::Draw>(viewer).bytes;
  }

  void AnswerScreen(uint64_t cursor) {
    wire::Reply reply;
    reply.mutable_snapshot()->set_cursor(cursor);
    reply.mutable_snapshot()->set_payload(
        terminal::EncodeSnapshot({.cols = 80, .rows = 24, .lines = {"PAST"}, .redraw = "SCREEN"}));
    Answer(Expect(wire::Request::kScreen), reply);
  }

  Viewer ViewRedrawn(const ViewerOptions& options = {}) {
    auto opening =
        Begin([&] { return Viewer::FromRedraw(client(), {.id = "pty_1"}, {}, options); });
    AnswerScreen(0);
    AnswerWatch(0);
    Viewer viewer = Ok(opening.get());
    EXPECT_THAT(Take<event::Draw>(viewer).bytes, HasSubstr("PAST"));
    Take<event::CaughtUp>(viewer);
    return viewer;
  }

  // Resizes the session, and gives the Draw that follows if its screen is at `cursor` by then.
  event::Draw Resize(Viewer& viewer, uint64_t cursor) {
    wire::Reply reply;
    reply.mutable_event()->mutable_resize()->set_cols(40);
    Send(reply);
    Take<event::Resized>(viewer);
    EXPECT_TRUE(viewer.has_backlog());
    auto drawing = Begin([&] { return Take<event::Draw>(viewer); });
    AnswerScreen(cursor);
    return drawing.get();
  }

  void MakeAnswerer(Viewer& viewer) {
    wire::Reply reply;
    reply.mutable_event()->set_answerer(true);
    Send(reply);
    Take<event::Answerer>(viewer);
  }
};

TEST_F(ViewerTest, ItResizesThenRedrawsThenWatchesFromThere) {
  auto opening = Begin([&] {
    return Viewer::FromRedraw(client(), {.id = "pty_1"}, {}, {.size = TerminalSize{100, 30}});
  });
  const wire::Request resize = Expect(wire::Request::kResize);
  Answer(resize, DoneReply());
  AnswerScreen(7);
  AnswerWatch(7);
  Viewer viewer = Ok(opening.get());
  EXPECT_EQ(resize.resize().size().cols(), 100U);
  EXPECT_EQ(watch().watch().since(), 7U);
  EXPECT_THAT(Take<event::Draw>(viewer).bytes, EndsWith("SCREEN"));
}

TEST_F(ViewerTest, AReadOnlyViewerNeverResizes) {
  auto opening = Begin([&] {
    return Viewer::FromRedraw(client(), {.id = "pty_1"}, {.read_only = true},
                              {.size = TerminalSize{100, 30}});
  });
  AnswerScreen(0);
  AnswerWatch(0);
  Viewer viewer = Ok(opening.get());
  viewer.SetSize({50, 10});
  EXPECT_TRUE(Quiet());
}

TEST_F(ViewerTest, OnlyTheAnswererSeesQueries) {
  Viewer viewer = ViewLive();
  EXPECT_EQ(Shown(viewer, std::string("a") + kAskPosition + "b"), "ab");
  MakeAnswerer(viewer);
  EXPECT_EQ(Shown(viewer, kAskPosition), kAskPosition);

  HangUp();
  Take<event::Disconnected>(viewer);
  auto reconnected = Begin([&] { Take<event::Reconnected>(viewer); });
  Accept();
  AnswerWatch(0);
  reconnected.get();
  Take<event::Changed>(viewer);
  EXPECT_EQ(Shown(viewer, kAskPosition), "");
}

TEST_F(ViewerTest, APipeGetsTheExactBytesAndNoMore) {
  Viewer viewer = ViewLive({.terminal = false});
  const std::string output = std::string(kEnterAlternate) + kAskPosition + "\x1b[";
  EXPECT_EQ(Shown(viewer, output), output);
  EXPECT_EQ(viewer.Leave(), "");
}

TEST_F(ViewerTest, ItResumesBeforeASequenceThatIsHeldBack) {
  Viewer viewer = ViewLive();
  Send(OutputEvent(0, "ab\x1b["));
  const auto draw = Take<event::Draw>(viewer);
  EXPECT_EQ(draw.bytes, "ab");
  EXPECT_EQ(draw.resume_at, 2U);
}

TEST_F(ViewerTest, AGapIsMendedByARedrawThatIsNotDrawnTwice) {
  Viewer viewer = ViewRedrawn();
  Shown(viewer, kEnterAlternate);
  Send(GapEvent(viewer.cursor(), 20));
  auto crossing = Begin([&] { return Take<event::Missed>(viewer); });
  AnswerScreen(32);
  const event::Missed missed = crossing.get();
  EXPECT_TRUE(missed.redraw_follows);
  const std::string redraw = Take<event::Draw>(viewer).bytes;
  EXPECT_THAT(redraw, HasSubstr(kLeaveAlternate));
  EXPECT_THAT(redraw, EndsWith("SCREEN"));

  Send(GapEvent(20, 30));
  EXPECT_EQ(Take<event::Draw>(viewer).bytes, "");
  EXPECT_EQ(Shown(viewer, "..new"), "new");
}

TEST_F(ViewerTest, AGapCancelsTheSequenceThatItCut) {
  Viewer viewer = ViewLive();
  MakeAnswerer(viewer);
  Shown(viewer, "\x1b[3");
  Send(GapEvent(3, 20));
  const auto missed = Take<event::Missed>(viewer);
  EXPECT_EQ(missed.bytes, "\x18");
  EXPECT_FALSE(missed.redraw_follows);
}

TEST_F(ViewerTest, AResizeIsRepaintedAtItsPlaceInTheOutputWithoutScrollback) {
  Viewer viewer = ViewRedrawn();
  EXPECT_EQ(Resize(viewer, 6).bytes, "");
  EXPECT_EQ(Shown(viewer, "beforeafter"), "before");
  const auto repaint = Take<event::Draw>(viewer);
  EXPECT_THAT(repaint.bytes, EndsWith("SCREEN"));
  EXPECT_THAT(repaint.bytes, Not(HasSubstr("PAST")));
  EXPECT_EQ(Take<event::Draw>(viewer).bytes, "after");
}

TEST_F(ViewerTest, ARepaintDoesNotCutASequenceInTwo) {
  Viewer viewer = ViewRedrawn();
  EXPECT_EQ(Shown(viewer, "a\x1b[3"), "a");
  EXPECT_EQ(Resize(viewer, 1).bytes, "");
  EXPECT_EQ(Shown(viewer, "1m"), "\x1b[31m");
  auto drawing = Begin([&] { return Take<event::Draw>(viewer); });
  AnswerScreen(6);
  EXPECT_THAT(drawing.get().bytes, EndsWith("SCREEN"));
}

TEST_F(ViewerTest, ADedicatedTerminalIsResetAndGetsItsScrollbackAgain) {
  Viewer viewer = ViewRedrawn({.dedicated = true});
  const event::Draw redraw = Resize(viewer, 0);
  EXPECT_THAT(redraw.bytes, HasSubstr("\033c"));
  EXPECT_THAT(redraw.bytes, HasSubstr("PAST"));
  EXPECT_EQ(redraw.redrawn.value().size, (TerminalSize{80, 24}));
}

TEST_F(ViewerTest, ReadingAheadReportsLostInputButShowsAndAcknowledgesNothing) {
  Viewer viewer = ViewLive({}, {.manual_ack = true, .window_bytes = 2});
  Send(OutputEvent(0, kEnterAlternate));
  Ok(viewer.Type("x"));
  Answer(Expect(wire::Request::kWrite), ErrorReply(wire::Error::DENIED));
  EXPECT_EQ(GetErrorReason(viewer.ReadAhead().value().cause), ErrorReason::kDenied);
  viewer.Ack(100);
  EXPECT_TRUE(Quiet());
  EXPECT_THAT(viewer.Leave(), Not(HasSubstr(kLeaveAlternate)));

  EXPECT_EQ(Take<event::Draw>(viewer).bytes, kEnterAlternate);
  viewer.Ack(100);
  EXPECT_EQ(Expect(wire::Request::kAck).ack().cursor(), viewer.cursor());
  EXPECT_THAT(viewer.Leave(), HasSubstr(kLeaveAlternate));
}

TEST_F(ViewerTest, AFailureComesAfterTheOutputThatWasSetAside) {
  Viewer viewer = ViewLive();
  Send(OutputEvent(0, "last"));
  Send(ErrorReply(wire::Error::SESSION_NOT_FOUND));
  EXPECT_FALSE(viewer.ReadAhead().has_value());
  EXPECT_TRUE(viewer.stream_ended());
  EXPECT_EQ(Take<event::Draw>(viewer).bytes, "last");
  EXPECT_TRUE(viewer.has_backlog());
  EXPECT_EQ(GetErrorReason(viewer.Next().status()), ErrorReason::kSessionNotFound);
}

TEST_F(ViewerTest, InputAtTheSessionsEndIsNotReportedAsLost) {
  Viewer viewer = ViewLive();
  Ok(viewer.Type("x"));
  Answer(Expect(wire::Request::kWrite), ErrorReply(wire::Error::SESSION_ENDED));
  Take<event::Typed>(viewer);
}

TEST_F(ViewerTest, ManyUnansweredKeysLeaveNoRoomUntilOneIsAnswered) {
  Viewer viewer = ViewLive();
  EXPECT_FALSE(viewer.HasRoomToType((1 << 20) + 1));
  for (int key = 0; key < 1024; ++key) Ok(viewer.Type("x"));
  EXPECT_FALSE(viewer.HasRoomToType(1));
  Answer(Expect(wire::Request::kWrite), WrittenReply());
  Take<event::Typed>(viewer);
  EXPECT_TRUE(viewer.HasRoomToType(1));
}

TEST_F(ViewerTest, AnInspectorSeesTheExactBytesAndCanSkipSome) {
  Viewer viewer = ViewLive();
  std::string inspected;
  viewer.InspectOutput([&](std::string_view output) {
    inspected = output;
    return size_t{4};
  });
  const std::string output = std::string("seen") + kAskPosition + "new";
  EXPECT_EQ(Shown(viewer, output), "new");
  EXPECT_EQ(inspected, output);
}

}  // namespace
}  // namespace ptyd::test
