#include "client/web/http/access.h"

#include <gtest/gtest.h>

#include "absl/strings/escaping.h"
#include "client/web/failure.h"
#include "client/web/resize_bursts.h"

namespace ptyd::web {
namespace {

constexpr TimePoint kIssued{};

bool Admits(const Access& access, const std::string& credentials) {
  const Request request{.headers = {{"authorization", "basic " + absl::Base64Escape(credentials)}}};
  return access.CheckPassword(request, {}).ok();
}

TEST(AccessTest, TakesOnlyTheWholeCredentials) {
  const Access access("sé:cret", 8000, {});
  EXPECT_TRUE(Admits(access, "opencode:sé:cret"));
  for (const char* wrong : {"", "opencode:", "opencode:sé:cre", "opencode:sé:creT", "alice:sé:cret",
                            "opencode:sé:cretopencode:sé:cret"}) {
    EXPECT_FALSE(Admits(access, wrong)) << wrong;
  }
}

TEST(AccessTest, BrowsersLeaveOutPort80) {
  const Request request{.headers = {{"host", "LocalHost"}, {"origin", "http://localhost"}}};
  EXPECT_TRUE(Access("secret", 80, {}).CheckSite(request).ok());
  EXPECT_FALSE(Access("secret", 8000, {}).CheckSite(request).ok());
}

TEST(TicketsTest, OpenOneSessionOnce) {
  Tickets tickets;
  const std::string ticket = tickets.Issue("pty_a", kIssued);
  EXPECT_FALSE(tickets.Redeem(ticket, "pty_b", kIssued).ok());
  EXPECT_FALSE(tickets.Redeem(ticket.substr(0, 8), "pty_a", kIssued).ok());
  EXPECT_TRUE(tickets.Redeem(ticket, "pty_a", kIssued).ok());
  EXPECT_FALSE(tickets.Redeem(ticket, "pty_a", kIssued).ok());
}

TEST(TicketsTest, ExpireAfterAMinute) {
  Tickets tickets;
  const std::string early = tickets.Issue("pty_a", kIssued);
  const std::string late = tickets.Issue("pty_a", kIssued);
  EXPECT_TRUE(tickets.Redeem(early, "pty_a", kIssued + std::chrono::seconds(59)).ok());
  const Failure failure =
      ExplainFailure(tickets.Redeem(late, "pty_a", kIssued + std::chrono::seconds(60)));
  EXPECT_EQ(failure.status, kForbidden);
  EXPECT_NE(failure.message.find("expired"), std::string::npos);
}

TEST(TicketsTest, TheOldestMakesRoom) {
  Tickets tickets;
  const std::string first = tickets.Issue("pty_a", kIssued);
  const std::string second = tickets.Issue("pty_a", kIssued);
  for (size_t i = 2; i <= kMaxTickets; ++i) tickets.Issue("pty_a", kIssued);
  EXPECT_FALSE(tickets.Redeem(first, "pty_a", kIssued).ok());
  EXPECT_TRUE(tickets.Redeem(second, "pty_a", kIssued).ok());
}

TEST(ResizeBurstsTest, OnlyTheLastOfEachSessionCounts) {
  ResizeBursts bursts;
  const uint64_t first = bursts.Add("pty_a");
  const uint64_t other = bursts.Add("pty_b");
  const uint64_t last = bursts.Add("pty_a");
  EXPECT_FALSE(bursts.EndsWith("pty_a", first));
  EXPECT_TRUE(bursts.EndsWith("pty_b", other));
  EXPECT_TRUE(bursts.EndsWith("pty_a", last));
  EXPECT_FALSE(bursts.EndsWith("pty_a", first));
}

}  // namespace
}  // namespace ptyd::web
