#include <poll.h>

#include <csignal>
#include <future>
#include <thread>

#include "proto/limits.h"
#include "ptyd/text.h"
#include "ptyd/viewer.h"
#include "tests/support/client.h"
#include "tests/support/connection.h"
#include "tests/support/system_test.h"

namespace ptyd::test {
namespace {

using namespace std::chrono_literals;

class LibraryTest : public SystemTest {
 protected:
  // As root, so that reconnects and threads need no change of user.
  Client Connect(ConnectOptions options = {}) {
    return ConnectAs(daemon(), "root", std::move(options));
  }

  static std::string Start(Client& client, const std::string& script) {
    return Must(client.Spawn({.argv = {"sh", "-c", script}, .piped_output = true})).id;
  }

  // The next event of that kind. Output on the way is added to `output_`.
  template <typename Kind>
  Kind Await(Stream& stream) {
    while (true) {
      const std::optional<Event> event = Must(stream.Next(After(kPatience)));
      if (!event) Abandon("no event came");
      if (const auto* output = std::get_if<event::Output>(&*event)) output_ += output->data;
      if (const auto* wanted = std::get_if<Kind>(&*event)) return *wanted;
      if (std::holds_alternative<event::Ended>(*event)) Abandon("the stream ended");
    }
  }

  std::string output_;
};

TEST_F(LibraryTest, ErrorsAreTyped) {
  Client client = Connect();
  const absl::Status missing = client.Spawn({.argv = {"/no/such"}}).status();
  EXPECT_EQ(GetErrorReason(missing), ErrorReason::kCommandNotFound);
  EXPECT_EQ(GetErrno(missing), ENOENT);
  EXPECT_EQ(GetErrorReason(client.Watch("ghost").status()), ErrorReason::kSessionNotFound);
  const SpawnOptions huge{.argv = {"true", std::string(5 << 20, 'x')}};
  EXPECT_EQ(GetErrorReason(client.Spawn(huge).status()), ErrorReason::kLimitReached);
  EXPECT_TRUE(client.Check().ok());
}

TEST_F(LibraryTest, ACloneHasItsOwnOwner) {
  Client client = Connect();
  Client clone = Must(client.Clone("agent"));
  const std::string id = Start(client, "true");
  EXPECT_EQ(Must(client.Status(Start(clone, "true"))).owner, "agent");
  EXPECT_EQ(GetErrorReason(clone.Status(id).status()), ErrorReason::kSessionNotFound);
}

TEST_F(LibraryTest, AnotherThreadCanCancelABlockedCall) {
  Client client = Connect();
  const std::string id = Start(client, "exec sleep 1000");
  EXPECT_EQ(GetErrorReason(client.Wait(id, After(1ms)).status()), ErrorReason::kTimedOut);
  const Canceller canceller = Must(Canceller::Create());
  client.set_canceller(canceller);
  auto waiting = std::async(std::launch::async, [&] { return client.Wait(id).status(); });
  canceller.Cancel();
  EXPECT_EQ(GetErrorReason(waiting.get()), ErrorReason::kCancelled);
  client.set_canceller(std::nullopt);
  EXPECT_EQ(Must(client.Status(id)).state, SessionState::kRunning);
}

TEST_F(LibraryTest, OptionsForOneCallReachTheFunctionsThatTakeAClient) {
  Client client = Connect();
  const std::string id = Start(client, "exec yes");
  EXPECT_EQ(GetErrorReason(client.With({.owner = "agent"}).Status(id).status()),
            ErrorReason::kSessionNotFound);
  Client hurried = client.With({.deadline = After(100ms)});
  const absl::Status followed =
      FollowText(hurried, id, {.tail = 1}, [](const Text&) { return absl::OkStatus(); });
  EXPECT_EQ(GetErrorReason(followed), ErrorReason::kTimedOut);
  Must(client.Remove(id));
}

TEST_F(LibraryTest, AViewerJoinsAtTheScreenAndTypes) {
  Client client = Connect();
  const std::string id = Start(client, "echo before; read x; stty size");
  const SessionInfo session = Must(WaitFor(client, id, {.pattern = "before"})).session;
  Viewer viewer = Must(
      Viewer::FromRedraw(client, session, {.viewer = true}, {.size = ptyd::TerminalSize{70, 20}}));
  Must(viewer.Type("\n"));
  while (true) {
    const std::optional<AnyEvent> event = Must(viewer.Next(After(kPatience)));
    if (!event || event->Is<event::Ended>()) break;
    if (const auto* draw = event->As<event::Draw>()) output_ += draw->bytes;
  }
  EXPECT_NE(output_.find("before"), std::string::npos);
  EXPECT_TRUE(output_.ends_with("20 70\n")) << output_;
}

TEST_F(LibraryTest, AWriteCanBeLargerThanAFrame) {
  Client client = Connect();
  const std::string id = Start(client, "stty raw -echo; echo; head -c 5000000 | wc -c");
  Stream stream = Must(client.Watch(id, {.since = 0}));
  Await<event::Output>(stream);
  Must(client.Write(id, std::string(5'000'000, 'x')));
  Await<event::Ended>(stream);
  EXPECT_EQ(output_, "\n5000000\n");
}

TEST_F(LibraryTest, PipelinedKeysArriveInOrderAcrossARestart) {
  Client client = Connect();
  const std::string id = Start(client, "stty raw -echo; echo; head -c 3000");
  Stream stream = Must(client.Watch(id, {.since = 0}));
  Await<event::Output>(stream);
  std::string typed;
  for (int i = 0; i < 3000; ++i) {
    typed += static_cast<char>('a' + i % 23);
    Must(stream.Type(typed.substr(typed.size() - 1)));
  }
  daemon().Restart();
  Await<event::Disconnected>(stream);
  Await<event::Reconnected>(stream);
  Await<event::Ended>(stream);
  EXPECT_EQ(output_, "\n" + typed);
}

TEST_F(LibraryTest, AStreamsFdServesAPollLoopAcrossARestart) {
  Client client = Connect();
  const std::string id = Start(client, "read x; exit 4");
  Stream stream = Must(client.Watch(id));
  pollfd ready{.fd = stream.fd(), .events = POLLIN};
  daemon().Restart();
  Must(stream.Type("\n"));
  while (!stream.session().outcome) {
    if (Must(stream.Next(kNoWait))) continue;
    ASSERT_EQ(poll(&ready, 1, std::chrono::milliseconds(kPatience).count()), 1);
  }
  EXPECT_EQ(ExitStatus(stream.session().outcome.value_or(Outcome{})), 4);
}

TEST_F(LibraryTest, AListStreamLearnsWhatWentWhileItWasAway) {
  Client client = Connect();
  const std::string gone = Start(client, "exec sleep 1000");
  Start(client, "exec sleep 1000");
  Stream list = Must(client.WatchList());
  Await<event::Synced>(list);
  daemon().Restart();
  Must(Connect().Remove(gone));
  Await<event::Reconnected>(list);
  EXPECT_EQ(Await<event::Removed>(list).id, gone);
  Await<event::Synced>(list);
}

TEST_F(LibraryTest, ALeaseIsHeldAgainAfterARestart) {
  std::optional<Client> holder = Connect();
  const std::string id =
      Must(holder->Spawn({.argv = {"sleep", "1000"}, .lease = holder->NewLease()})).id;
  daemon().Restart();
  Must(holder->Check());
  Client observer = Connect();
  EXPECT_EQ(Must(observer.Status(id)).state, SessionState::kRunning);
  // Had it not been held again, the minute of grace after a restart would still be running.
  holder.reset();
  EXPECT_TRUE(Eventually([&] { return !observer.Status(id).ok(); }, 30s));
}

TEST_F(LibraryTest, ReconnectingGivesUpAndALaterCallTriesAgain) {
  Client client = Connect({.reconnect_timeout = 200ms});
  Must(client.HoldLease(client.NewLease()));
  daemon().Stop();
  const absl::Status lost = client.KeepConnected(After(kPatience));
  daemon().Start();
  EXPECT_EQ(GetErrorReason(lost), ErrorReason::kUnavailable);
  EXPECT_TRUE(client.Check().ok());
}

TEST_F(LibraryTest, TimeSpentElsewhereDoesNotUseUpThePatienceToReconnect) {
  constexpr auto kReconnectTimeout = 2s;
  Client client = Connect({.reconnect_timeout = kReconnectTimeout});
  Stream stream = Must(client.Watch(Start(client, "exec sleep 1000")));
  daemon().Restart();
  Await<event::Disconnected>(stream);
  std::this_thread::sleep_for(kReconnectTimeout);
  Await<event::Reconnected>(stream);
}

// The command reads nothing until it gets SIGUSR1, and another writer has filled its queue.
class FullQueueTest : public LibraryTest {
 protected:
  Stream StartWithRoomFor(Client& client, size_t room) {
    id_ = Start(client,
                "trap 'exec stdbuf -o0 tr -d x' USR1; stty raw -echo; echo; while :; do sleep 1 & "
                "wait; done");
    Stream stream = Must(client.Watch(id_, {.since = 0}));
    Await<event::Output>(stream);
    filler_.emplace(daemon().socket_path(), "root");
    wire::Request request = RequestOn(id_);
    for (size_t left = kMaxQueuedInputBytes - room; left > 0;) {
      request.mutable_write()->set_data(std::string(std::min(left, kMaxWriteBytes), 'x'));
      left -= request.write().data().size();
      filler_->Send(request);
    }
    request.mutable_status();
    filler_->Call(request);
    return stream;
  }

  // Once the daemon has answered what was typed before.
  void LetItRead(Client& client) {
    Must(client.Status(id_));
    Must(client.Signal(id_, SIGUSR1));
  }

  std::string id_;
  std::optional<Connection> filler_;
};

TEST_F(FullQueueTest, RefusedInputIsSentAgainInOrder) {
  Client client = Connect();
  Stream stream = StartWithRoomFor(client, 0);
  const Args inputs = {"a", "b", std::string(100'000, 'c'), "d"};
  for (const std::string& input : inputs) Must(stream.Type(input));
  LetItRead(client);
  for (size_t i = 0; i < inputs.size(); ++i) Must(Await<event::Typed>(stream).written);
  while (output_.size() < 100'004) Await<event::Output>(stream);
  EXPECT_TRUE(output_ == "\nab" + inputs[2] + "d");
}

TEST_F(FullQueueTest, AKeyThatALaterOneOvertookIsReportedAndNotSentLate) {
  Client client = Connect();
  Stream stream = StartWithRoomFor(client, 1);
  Must(stream.Type("aa"));
  Must(stream.Type("b"));
  LetItRead(client);
  EXPECT_EQ(GetErrorReason(Await<event::Typed>(stream).written.status()),
            ErrorReason::kLimitReached);
  Must(Await<event::Typed>(stream).written);
  Must(stream.Type("c"));
  while (!output_.ends_with("c")) Await<event::Output>(stream);
  EXPECT_EQ(output_, "\nbc");
}

}  // namespace
}  // namespace ptyd::test
