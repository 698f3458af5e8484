#include "client/cli/values.h"

#include <gtest/gtest.h>
#include <sys/wait.h>

#include <csignal>

#include "client/cli/print.h"

namespace ptyd::cli {
namespace {

using namespace std::chrono_literals;

TEST(ValuesTest, DurationsAreSystemds) {
  const std::pair<const char*, std::chrono::milliseconds> cases[] = {
      {"0", 0ms},   {"5", 5s},         {"1.1", 1100ms},  {"500ms", 500ms},  {"2min", 2min},
      {"2m", 2min}, {"1min 30s", 90s}, {"1h30m", 90min}, {" 2 days ", 48h}, {"1us", 1ms}};
  for (const auto& [text, value] : cases)
    EXPECT_EQ(ParseDuration(text).value_or(-1ms), value) << text;
  for (const char* text : {"", "s", "-1", "1x", "1..2", "1e3", "nan", "99999999999y"}) {
    EXPECT_FALSE(ParseDuration(text).ok()) << text;
  }
}

TEST(ValuesTest, SizesAreSystemds) {
  EXPECT_EQ(ParseBytes("512M").value_or(0), 512U << 20);
  EXPECT_EQ(ParseBytes("1.5K").value_or(0), 1536);
  EXPECT_EQ(ParseBytes("77").value_or(0), 77);
  for (const char* text : {"", "M", "-1K", "1Q", "99999999T"}) {
    EXPECT_FALSE(ParseBytes(text).ok()) << text;
  }
}

TEST(ValuesTest, QuantitiesArePrintedInTheirLargestUnits) {
  EXPECT_EQ(FormatDuration(0s), "0s");
  EXPECT_EQ(FormatDuration(2250ms), "2s 250ms");
  EXPECT_EQ(FormatDuration(3959s), "1h 5min");
  EXPECT_EQ(FormatDuration(3601s), "1h");
  EXPECT_EQ(FormatBytes(0), "0B");
  EXPECT_EQ(FormatBytes(1536), "1.5K");
  EXPECT_EQ(FormatBytes(2U << 30), "2G");
}

TEST(ValuesTest, TerminalSizesAreWithinTheLimits) {
  EXPECT_EQ(ParseTerminalSize("113x37").value_or(TerminalSize{}), (TerminalSize{113, 37}));
  for (const char* text : {"80", "80x", "0x24", "80x-1", "1001x24", "80x24x2"}) {
    EXPECT_FALSE(ParseTerminalSize(text).ok()) << text;
  }
}

TEST(ValuesTest, SignalsGoByNameOrNumber) {
  for (const char* text : {"TERM", "term", "SIGTERM", "15"}) {
    EXPECT_EQ(ParseSignal(text).value_or(0), SIGTERM) << text;
  }
  EXPECT_EQ(ParseSignal("RTMIN+2").value_or(0), SIGRTMIN + 2);
  for (const char* text : {"", "0", "65", "SIG", "NOPE"})
    EXPECT_FALSE(ParseSignal(text).ok()) << text;
}

TEST(ExitStatusTest, IsZeroOnlyForSuccess) {
  using Result = Outcome::Result;
  EXPECT_EQ(ExitStatus({Result::kSuccess, CLD_EXITED, 0}), 0);
  EXPECT_EQ(ExitStatus({Result::kExitCode, CLD_EXITED, 203}), 203);
  EXPECT_EQ(ExitStatus({Result::kSignal, CLD_DUMPED, SIGSEGV}), 139);
  EXPECT_EQ(ExitStatus({Result::kTimeout, CLD_EXITED, 0}), 124);
  EXPECT_EQ(ExitStatus({Result::kStopped, CLD_KILLED, SIGKILL}), 137);
  EXPECT_EQ(ExitStatus({Result::kStopped, CLD_EXITED, 0}), 143);
  EXPECT_EQ(ExitStatus({Result::kOomKill, CLD_EXITED, 0}), 137);
  EXPECT_EQ(ExitStatus({Result::kLost, 0, 0}), 125);
  EXPECT_EQ(ExitStatus({static_cast<Result>(99), CLD_EXITED, 0}), 125);
}

TEST(PrintTest, NoControlCharacterSurvives) {
  EXPECT_EQ(Printable("a\x1b]0;x\a\n\x7f"), R"(a\x1b]0;x\x07\n\x7f)");
  EXPECT_EQ(Printable("\xc2\x9b \x9b \xf0\x9f \xed\xa0\x80"),
            R"(\xc2\x9b \x9b \xf0\x9f \xed\xa0\x80)");
  EXPECT_EQ(Printable("\u2028"), R"(\xe2\x80\xa8)");
  EXPECT_EQ(Printable("é 木 🌲 \"'\\"), "é 木 🌲 \"'\\");
}

TEST(PrintTest, CommandsAreQuotedForAShell) {
  const std::vector<std::string> argv = {"ls", "-l", "", "a b", "it's", "$x", "1\n'\\"};
  EXPECT_EQ(PrintableCommand(argv), R"(ls -l '' 'a b' 'it'\''s' '$x' $'1\n\'\\')");
}

}  // namespace
}  // namespace ptyd::cli
