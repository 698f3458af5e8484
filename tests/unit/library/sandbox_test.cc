#include <chrono>
#include <string>
#include <vector>

#include "client/lib/convert.h"
#include "client/lib/sandbox/log_line.h"
#include "proto/features.h"
#include "proto/sandbox.pb.h"
#include "tests/unit/library/scripted_daemon.h"

namespace ptyd::test {
namespace {

using OldDaemonTest = ScriptedDaemonTest;

TEST_F(OldDaemonTest, IsSentNothingAboutSandboxes) {
  const absl::Status refusals[] = {
      client().Spawn({.argv = {"make"}, .sandbox = "shop"}).status(),
      client().Spawn({.argv = {"make"}, .sandbox_directory = "/srv"}).status(),
      client().ExplainReach({.argv = {"make"}}, "example.org").status(),
      client().ListSandboxes().status(),
      client().DescribeSandbox("shop").status(),
      client().ReadSandboxLog("shop").status(),
      client().RemoveSandbox("shop")};
  for (const absl::Status& refusal : refusals) {
    EXPECT_EQ(GetErrorReason(refusal), ErrorReason::kUnsupported) << refusal;
  }
  EXPECT_TRUE(Quiet());
}

TEST(NamedVariablesTest, AreThoseThatTheCallerGives) {
  const Surroundings inherited = {.cwd = "/", .env = {"API_KEY_2=other", "API_KEY=k", "TOKEN=t"}};
  const wire::Spawn spawn =
      Ok(client::Encode({.env = {"API_KEY", "CI=1"}, .clean_env = true}, inherited));
  EXPECT_EQ(std::vector(spawn.env().begin(), spawn.env().end()),
            (std::vector<std::string>{"API_KEY=k", "CI=1"}));
  EXPECT_EQ(std::vector(spawn.named_variables().begin(), spawn.named_variables().end()),
            (std::vector<std::string>{"API_KEY", "CI"}));
  EXPECT_EQ(Ok(client::Encode(SpawnOptions{}, inherited)).named_variables_size(), 0);
  for (const char* bad : {"API", "", "=x"}) {
    EXPECT_EQ(GetErrorReason(client::Encode({.env = {bad}}, inherited).status()),
              ErrorReason::kBadRequest);
  }
}

TEST(LogLineTest, HasEveryField) {
  const SandboxLogEntry entry =
      client::ParseLogLine("2026-03-01T09:30:00.125Z closed a.org 443 hosts:@npm 5 70 by the peer");
  EXPECT_EQ(entry.time, WallTime(std::chrono::milliseconds(1'772'357'400'125)));
  EXPECT_EQ(entry.verdict, "closed");
  EXPECT_EQ(HostAndPort(entry.host, entry.port), "a.org:443");
  EXPECT_EQ(entry.rule, "hosts:@npm");
  EXPECT_EQ(entry.sent, 5);
  EXPECT_EQ(entry.received, 70);
  EXPECT_EQ(entry.text, "by the peer");
}

TEST(LogLineTest, LeavesOutWhatDoesNotApply) {
  const SandboxLogEntry entry =
      client::ParseLogLine("2026-03-01T09:30:00.125Z denied a.org - unlisted - - -");
  EXPECT_EQ(HostAndPort(entry.host, entry.port), "a.org");
  EXPECT_EQ(entry.sent, std::nullopt);
  EXPECT_EQ(entry.text, "");
}

TEST(LogLineTest, OfAnotherFormIsText) {
  const std::string words = "flagged a file that has a name of many words";
  EXPECT_EQ(client::ParseLogLine("2026-03-01T09:30:00.125Z " + words).text, words);
  EXPECT_EQ(client::ParseLogLine("2026-03-01T09:30:00.125Z denied").text, "denied");
  for (const char* line : {"", "2026-03-01T09:30:00.125Z", "2026-03-01T09:30:00.Z x", "no time"}) {
    EXPECT_EQ(client::ParseLogLine(line).text, line);
  }
}

class SandboxCallsTest : public ScriptedDaemonTest {
 protected:
  void SetUp() override {
    Offer(feature::kSharedSandboxes);
    ScriptedDaemonTest::SetUp();
  }

  SandboxLog OpenLog(const SandboxLogOptions& options, uint64_t cursor) {
    auto log = Begin([&] { return client().ReadSandboxLog("shop", options); });
    AnswerWatch(cursor);
    return Ok(log.get());
  }

  static std::string NextText(SandboxLog& log) {
    return Ok(log.Next(After(kStepTimeout))).value_or(SandboxLogEntry{.text = "(none)"}).text;
  }
};

TEST_F(SandboxCallsTest, AKeepersRefusalOrNonsenseIsAnError) {
  wire::SandboxAnswer refusal;
  refusal.set_error("the policy denies it");
  for (const auto& [payload, words] : {std::pair(refusal.SerializeAsString(), "the policy denies"),
                                       std::pair(std::string("\xff"), "malformed")}) {
    auto call = Begin([&] { return client().AnswerRequest("shop", "example.org", true); });
    wire::Reply reply;
    reply.set_sandbox_answer(payload);
    Answer(Expect(wire::Request::kAskSandbox), reply);
    EXPECT_NE(call.get().message().find(words), std::string::npos);
  }
}

TEST_F(SandboxCallsTest, TheLogStopsAtItsPresentEndUnlessFollowed) {
  SandboxLog log = OpenLog({}, 10);
  EXPECT_TRUE(watch().sandboxes());
  Send(OutputEvent(0, "one\r\nt"));
  EXPECT_EQ(NextText(log), "one");
  Send(OutputEvent(6, "wo\r\nlater\r\n"));
  EXPECT_EQ(NextText(log), "two");
  EXPECT_EQ(NextText(log), "(none)");
  EXPECT_TRUE(log.ended());
}

TEST_F(SandboxCallsTest, TheLogTellsOfAGapAndEndsWithTheSandbox) {
  SandboxLog log = OpenLog({.follow = true}, 0);
  Send(OutputEvent(0, "one\nha"));
  Send(GapEvent(6, 100));
  Send(OutputEvent(100, "the end of a line\ntwo\n"));
  Send(ErrorReply(wire::Error::SESSION_NOT_FOUND));
  for (const char* text : {"one", "94 bytes of the log are no longer kept", "two", "(none)"}) {
    EXPECT_EQ(NextText(log), text);
  }
  EXPECT_TRUE(log.ended());
}

}  // namespace
}  // namespace ptyd::test
