#include "terminal/replay_filter.h"

#include <gtest/gtest.h>

#include <string>

namespace ptyd::terminal {
namespace {

std::string Replayed(std::string_view bytes) {
  std::string out;
  ReplayFilter().Feed(bytes, out);
  return out;
}

TEST(ReplayFilter, TakesOutQueries) {
  for (const std::string query : {"\033[c",
                                  "\033[0c",
                                  "\033[>c",
                                  "\033[=c",
                                  "\033Z",
                                  "\033[5n",
                                  "\033[6n",
                                  "\033[?6n",
                                  "\033[?2004$p",
                                  "\033[4$p",
                                  "\033[>q",
                                  "\033[?u",
                                  "\033[?4m",
                                  "\033[18t",
                                  "\033[21t",
                                  "\033]10;?\a",
                                  "\033]11;?\033\\",
                                  "\033]4;1;?\a",
                                  "\033]52;c;?\a",
                                  "\033P$qm\033\\",
                                  "\033P+q544e\033\\",
                                  "\033_Gi=1,a=q;AAAA\033\\"}) {
    EXPECT_EQ(Replayed("a" + query + "b"), "ab") << query.substr(1);
  }
}

TEST(ReplayFilter, LeavesAllElse) {
  for (const std::string bytes :
       {"\033[1;31mred\033[m\r\n", "\033[?1049h", "\033[2 q", "\033[22;0t", "\033[>4;2m", "\033[u",
        "\033]0;what;?\a", "\033]8;;http://x/;?\033\\", "\033]10;#fff\a", "\xff\xf0\x9f",
        "\033[1\r;2H", "\033\033[A", "\033[3\x18"}) {
    EXPECT_EQ(Replayed(bytes), bytes);
  }
}

TEST(ReplayFilter, KeepsAControlInsideAQuery) { EXPECT_EQ(Replayed("\033[6\nn"), "\n"); }

TEST(ReplayFilter, DoesNotJoinWhatAQueryKeptApart) {
  EXPECT_EQ(Replayed("\033[6\033[cn"), "\033[6\x18n");
  EXPECT_EQ(Replayed("\033]0;title\033[ctext"), "\033]0;title\033\\text");
}

TEST(ReplayFilter, HoldsBackOnlySoMuch) {
  const std::string held = "\033]0;" + std::string(kMaxHeldBytes - 4, 'x');
  EXPECT_EQ(Replayed(held), "");
  EXPECT_EQ(Replayed(held + 'x'), held + 'x');
}

TEST(ReplayFilter, CancelsAQueryTooLongToHold) {
  const std::string start = "\033[" + std::string(kMaxHeldBytes, '0') + '6';
  EXPECT_EQ(Replayed(start + 'n'), start + kCancel);
}

TEST(ReplayFilter, AQueryBelongsToWhoeverAnswersAtItsLastByte) {
  ReplayFilter filter;
  std::string out;
  filter.Feed("\033[6", out);
  filter.set_answering(true);
  filter.Feed("n\033[c\033[6", out);
  EXPECT_EQ(out, "\033[6n\033[c\033[6");
  filter.set_answering(false);
  filter.Feed("n", out);
  EXPECT_EQ(out, "\033[6n\033[c\033[6\x18");
}

TEST(Modes, AreEstablishedAndUndone) {
  const std::string output =
      "\033[?1049h\033[?1;1000;1006;2004h\033[?25l\033=\033[4h\033[3;9r\033[5 q\033[>4;2m"
      "\033[>1u\033(0";
  const Modes modes = Modes::After(output);
  for (const int mode : {1049, 1, 1000, 1006, 2004}) EXPECT_TRUE(modes.Has(mode)) << mode;
  EXPECT_FALSE(modes.Has(kCursorVisible));
  EXPECT_EQ(Modes::After(modes.Establish()), modes);
  EXPECT_EQ(Modes::After(output + modes.Undo()), Modes());
  EXPECT_EQ(Modes::After(output + "\033c"), Modes());
  EXPECT_EQ(Modes().Undo(), "");
}

TEST(Modes, OneMouseModeReplacesAnother) {
  const Modes modes = Modes::After("\033[?1003h\033[?1000h");
  EXPECT_TRUE(modes.Has(1000));
  EXPECT_FALSE(modes.Has(1003));
}

}  // namespace
}  // namespace ptyd::terminal
