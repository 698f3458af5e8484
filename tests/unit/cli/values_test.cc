#include "client/command_line/values.h"

#include <gtest/gtest.h>
#include <sys/wait.h>

#include <csignal>

#include "client/command_line/print.h"

namespace ptyd::cli {
namespace {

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
