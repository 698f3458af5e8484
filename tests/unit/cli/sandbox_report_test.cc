#include <gtest/gtest.h>

#include <chrono>
#include <string>
#include <vector>

#include "client/cli/sandbox/report.h"

namespace ptyd::cli {
namespace {

constexpr WallTime kSessionStart{std::chrono::seconds(100)};

SessionInfo SessionInShop() {
  return {
      .profile = "agent", .started_at = kSessionStart, .sandbox = "shop", .sandbox_id = "pty_1"};
}

Reach Refusing(const std::string& rule, bool answerable, WallTime when = kSessionStart) {
  return {.refusals = {{"a.org", 443, rule, "why", 1, when, answerable}}};
}

TEST(SandboxReportTest, SaysHowToAskOnlyInWaysThatWouldWork) {
  const auto advice = [](const Reach& reach, const SessionInfo& session, bool lasts) {
    const std::string start = "the sandbox refused a.org:443: why";
    const std::string line = DescribeUnreached(reach, session, lasts).at(0);
    EXPECT_TRUE(line.starts_with(start)) << line;
    return line.substr(start.size());
  };
  SessionInfo session = SessionInShop();
  const std::string by_policy =
      ". To allow it, have \"a.org:443\" added to profiles.agent.sandbox.hosts in the policy";
  EXPECT_EQ(advice(Refusing("unanswered", true), session, true),
            ". To allow it: ptyctl sandbox allow shop a.org:443");
  EXPECT_TRUE(advice(Refusing("unanswered", true), session, false).starts_with(by_policy));
  EXPECT_EQ(advice(Refusing("unlisted", false), session, true), by_policy);
  EXPECT_EQ(advice(Refusing("denied_hosts:a.org", false), session, true), "");
  session.owner = "an agent";
  EXPECT_EQ(advice(Refusing("unanswered", true), session, true),
            ". To allow it: ptyctl sandbox allow pty_1 a.org:443");
}

TEST(SandboxReportTest, LeavesOutRefusalsFromBeforeTheSession) {
  const Reach reach = Refusing("unlisted", false, kSessionStart - std::chrono::microseconds(1));
  EXPECT_EQ(DescribeUnreached(reach, SessionInShop(), true), std::vector<std::string>());
}

}  // namespace
}  // namespace ptyd::cli
