#include "client/tools/compact.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "client/tools/digest.h"
#include "client/tools/limits.h"
#include "client/tools/parameters.h"
#include "client/tools/results.h"
#include "client/tools/screen_view.h"

namespace ptyd::tools {
namespace {

using testing::HasSubstr;

std::vector<Line> BuildLog(size_t count) {
  std::vector<Line> lines;
  for (size_t i = 1; i <= count; ++i) lines.push_back({i, "compiling unit " + std::to_string(i)});
  return lines;
}

TEST(Digest, KeepsTheErrorsOfCommonTools) {
  for (const char* error :
       {"a.c:3:5: error: 'x' undeclared", "error[E0308]: mismatched types", "--- FAIL: TestSum",
        "a.ts(1,7): error TS2322: no", "ValueError: no", "not ok 4 - sums", "npm ERR! code 1",
        "ld: undefined reference to `main'", "make[1]: *** [all] Error 2", "  ✖ sums (2ms)",
        "cp: cannot stat 'a'", "Connection refused", "a.c:1:1: warning: unused"}) {
    std::vector<Line> lines = BuildLog(5000);
    lines[2500].text = error;
    EXPECT_THAT(Digest(lines, kWaitBudgetBytes), HasSubstr(error));
  }
}

TEST(Digest, LetsNoCrowdOfLesserLinesPushOutAnError) {
  std::vector<Line> lines = BuildLog(5000);
  for (Line& line : lines) line.text += line.number % 2 == 0 ? ": 0 errors" : ": warning: unused";
  for (size_t i = 100; i < 1000; ++i) lines[i].text = "ERROR again";
  lines[2500].text = "a.c:3:5: error: 'x' undeclared";
  lines[2501].text = "    3 | x = 1;";
  EXPECT_THAT(Digest(lines, kWaitBudgetBytes), HasSubstr("'x' undeclared\n    3 | x = 1;\n"));
}

// Each starts with its number.
std::vector<Line> NumberedNoise(std::mt19937& random) {
  constexpr const char* kPieces[] = {"a", "\"", "\\", "\t", "é", "😀"};
  std::vector<Line> lines(1 + random() % 400);
  for (size_t i = 0; i < lines.size(); ++i) {
    lines[i] = {i + 1, std::to_string(i + 1) + (random() % 20 == 0 ? " error: " : " ")};
    const size_t longest = random() % 60 == 0 ? 9000 : 40;
    for (size_t n = random() % longest; n > 0; --n) lines[i].text += kPieces[random() % 6];
  }
  return lines;
}

std::string FirstWord(const std::string& text) { return text.substr(0, text.find(' ')); }

TEST(Digest, FitsItsBudgetAndAccountsForEveryLine) {
  std::mt19937 random(1);  // NOLINT(cert-*): repeatable on purpose
  for (int round = 0; round < 50; ++round) {
    const std::vector<Line> lines = NumberedNoise(random);
    const std::string digest = Digest(lines, kWaitBudgetBytes);
    ASSERT_LE(JsonText(digest).size(), kWaitBudgetBytes) << round;
    size_t next = 1;
    for (const absl::string_view view : absl::StrSplit(digest, '\n')) {
      const std::string line(view);
      if (line.starts_with("[… lines " + std::to_string(next) + "-")) {
        ASSERT_THAT(line, testing::EndsWith("offset " + std::to_string(next - 1) + "]"));
        next = std::stoul(line.substr(line.find('-') + 1)) + 1;
      } else {
        ASSERT_EQ(FirstWord(line), std::to_string(next++)) << round;
      }
    }
    ASSERT_EQ(next, lines.size() + 1) << round;
  }
}

TEST(Page, AReaderWhoFollowsItsMarksGetsEveryCharacter) {
  std::mt19937 random(2);  // NOLINT(cert-*): repeatable on purpose
  for (int round = 0; round < 20; ++round) {
    std::vector<Line> lines = NumberedNoise(random);
    std::string all;
    for (const Line& line : lines) all += line.text + "\n";
    std::string read;
    for (uint64_t column = 0; !lines.empty();) {
      const Page page = MakePage(lines, {.budget = kCompactBudgetBytes, .column = column});
      ASSERT_LE(JsonText(page.text).size(), kCompactBudgetBytes);
      ASSERT_GT(page.end, 0U);
      const size_t mark = page.text.find("[… ");
      const bool cut = mark != std::string::npos;
      read += cut ? page.text.substr(0, mark) : page.text + "\n";
      column = cut ? std::stoul(page.text.substr(page.text.rfind(' '))) : 0;
      lines.erase(lines.begin(), lines.begin() + static_cast<int>(page.end - (cut ? 1 : 0)));
    }
    ASSERT_EQ(read, all) << round;
  }
}

TEST(ScreenView, GivesTheWholeScreenOnceAndThenWhatChanged) {
  Screen screen = {.size = {20, 6}, .lines = {"one", "two", "", "~", "~", "a long status line"}};
  const ScreenView first = ViewScreen(screen, std::nullopt, 1000);
  EXPECT_EQ(first.text, "1|one\n2|two\n4-5|~\n6|a long status line");
  EXPECT_EQ(first.summary, "screen, cursor 1,1");
  EXPECT_EQ(ViewScreen(screen, first.seen, 1000).summary, "no row changed, cursor 1,1");
  screen.lines[0] = "";
  screen.highlights = {{.row = 1, .begin = 0, .end = 3}};
  EXPECT_EQ(ViewScreen(screen, first.seen, 1000).text, "1|\n2|«two»");
  screen.size.cols = 30;
  EXPECT_EQ(ViewScreen(screen, first.seen, 1000).summary, "screen, cursor 1,1");
}

TEST(ScreenView, AScrollGivesOnlyTheRowsThatCameIn) {
  const auto pager_at = [](int first) {
    Screen screen = {.size = {20, 31}, .cursor_visible = false};
    for (int i = 0; i < 30; ++i) screen.lines.push_back("line " + std::to_string(first + i));
    screen.lines.emplace_back(":");
    return screen;
  };
  const ScreenView down = ViewScreen(pager_at(11), ViewScreen(pager_at(10), {}, 1000).seen, 1000);
  EXPECT_EQ(down.summary, "all rows moved up 1, then these changed");
  EXPECT_EQ(down.text, "30|line 40\n31|:");
  const ScreenView up = ViewScreen(pager_at(9), down.seen, 1000);
  EXPECT_EQ(up.summary, "all rows moved down 2, then these changed");
  EXPECT_EQ(up.text, "1|line 9\n2|line 10\n31|:");
}

TEST(ScreenView, CountsPaddingButKeepsIndentation) {
  const Screen screen = {.size = {120, 1}, .lines = {"        a" + std::string(90, ' ') + "b"}};
  EXPECT_EQ(ViewScreen(screen, std::nullopt, 1000).text, "1|        a{90 blanks}b");
}

TEST(ScreenView, RowsThatDidNotFitComeNextTime) {
  const Screen screen = {.size = {60, 2}, .lines = {std::string(60, 'a'), std::string(60, 'b')}};
  const ScreenView first = ViewScreen(screen, std::nullopt, 100);
  EXPECT_EQ(first.text, "1|" + screen.lines[0] + "\n[… more rows: pty_read screen, offset 1]");
  EXPECT_EQ(ViewScreen(screen, first.seen, 100).text, "2|" + screen.lines[1]);
  EXPECT_EQ(ViewScreen(screen, std::nullopt, 100, 1).text, "2|" + screen.lines[1]);
}

TEST(CompactText, CallsOnlyAnExitAnExit) {
  using enum Outcome::Result;
  const std::pair<Outcome, std::string> cases[] = {
      {{kSuccess, 1, 0}, "[exit 0]"},
      {{kExitCode, 1, 3}, "[exit 3]"},
      {{kSignal, 2, 11}, "[killed by SIGSEGV]"},
      {{kTimeout, 1, 0}, "[stopped at its deadline]"},
      {{kStopped, 1, 0}, "[stopped]"},
      {{kOomKill, 1, 0}, "[killed at its memory limit]"},
      {{kLost, 0, 0}, "[lost: how it ended is unknown]"}};
  for (const auto& [outcome, text] : cases) {
    const SessionInfo session = {.state = SessionState::kExited, .outcome = outcome};
    EXPECT_EQ(CompactText(ResultFor("pty.read", session)), text);
  }
}

TEST(CompactParameters, DataIsLiteralAndAWaitWithoutAConditionIsForInput) {
  const Json arguments = {{"id", "a"}, {"data", R"(C:\temp\new)"}, {"wait", {{"timeoutMs", 5}}}};
  const WriteParameters compact = ParseWrite(arguments, Style::kCompact).value();
  EXPECT_EQ(compact.typing.text, R"(C:\temp\new)");
  EXPECT_TRUE(compact.wait.value().input);
  EXPECT_FALSE(ParseWrite(arguments, Style::kJson).value().wait.value().input);
}

TEST(CompactParameters, WhatGeminiCliAddsIsIgnored) {
  for (const Style style : {Style::kJson, Style::kCompact}) {
    EXPECT_TRUE(ParseRead({{"id", "a"}, {"wait_for_previous", true}}, style).ok());
  }
  EXPECT_TRUE(ParseList({{"wait_for_previous", false}}).ok());
}

}  // namespace
}  // namespace ptyd::tools
