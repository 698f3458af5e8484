#include "terminal/playback_filter.h"

#include <gtest/gtest.h>

#include <random>
#include <string>
#include <string_view>

#include "terminal/queries.h"

namespace ptyd::terminal {
namespace {

std::string Played(std::string_view output, size_t piece_bytes = SIZE_MAX) {
  PlaybackFilter filter;
  std::string out;
  for (; !output.empty(); output.remove_prefix(std::min(piece_bytes, output.size()))) {
    filter.Feed(output.substr(0, piece_bytes), out);
  }
  return out;
}

TEST(PlaybackFilter, PassesWhatDraws) {
  const std::string output =
      "a\té漢\b\r\n\x1b[1;38;5;9m\x1b[4:3m\x1b[2;5H\x1b[2J\x1b[1K\0337\x1bM\0338\x1b(0q\x1b(B"
      "\x1b[?1049h\x1b[?25l\x1b[2;9r\n";
  EXPECT_EQ(Played(output), output);
  EXPECT_EQ(Played(output, 1), output);
}

TEST(PlaybackFilter, DropsAllElse) {
  for (const std::string sequence : {"\x1b[c",
                                     "\x1b[6n",
                                     "\x1bZ",
                                     "\x05",
                                     "\a",
                                     "\x1b[21t",
                                     "\x1b[8;1;1t",
                                     "\x1b[3J",
                                     "\x1b[5i",
                                     "\x1b[?1000h",
                                     "\x1b[?2004h",
                                     "\x1b[?1004h",
                                     "\x1b[?3h",
                                     "\x1b[2h",
                                     "\x1b[>1u",
                                     "\x1b[>4;2m",
                                     "\x1b[1;1;1;1;1T",
                                     "\x1b=",
                                     "\x1b%@",
                                     "\x1b]52;c;eA==\a",
                                     "\x1b]0;title\x1b\\",
                                     "\x1b]8;;file:///x\a",
                                     "\x1b]11;#000\a",
                                     "\x1b]1337;File=:eA==\a",
                                     "\x1bP$qm\x1b\\",
                                     "\x1bP1000p\x1b\\",
                                     "\x1b_Ga=T,t=f;eA==\x1b\\",
                                     "\xc2\x9b",
                                     "\xc2\x9d"}) {
    EXPECT_EQ(Played("<" + sequence + ">"), "<>") << testing::PrintToString(sequence);
    EXPECT_EQ(Played("<" + sequence + ">", 1), "<>") << testing::PrintToString(sequence);
  }
  EXPECT_EQ(Played("\x1b[?1000;25;1006l"), "\x1b[?25l");
  EXPECT_EQ(Played("\x9b"), "\uFFFD");
}

TEST(PlaybackFilter, ABareLineFeedReturnsToo) { EXPECT_EQ(Played("a\nb\r\n"), "a\r\nb\r\n"); }

TEST(PlaybackFilter, RandomOutputAsksNothingAndLeavesNoMode) {
  constexpr const char* kPieces[] = {
      "\x1b", "\x1b[", "\x1b[?", "\x1b]", "\x1bP", "1049", "25", "6", "4", "69",   "1000", ";",
      ":",    "h",     "l",      "n",     "c",     "r",    "s",  "(", "0", "\x0e", "\a",   "\x18"};
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    PlaybackFilter filter;
    std::string out;
    for (int i = 0; i < 40; ++i) filter.Feed(kPieces[random() % std::size(kPieces)], out);
    filter.Restore(out);
    ASSERT_EQ(Modes::After(out).Undo(), "") << testing::PrintToString(out);
    Scanner scanner;
    for (std::string_view rest = out; const Token* token = scanner.Next(rest);) {
      ASSERT_FALSE(IsQuery(*token) || token->kind == Token::kString ||
                   token->kind == Token::kBroken)
          << testing::PrintToString(out);
    }
  }
}

}  // namespace
}  // namespace ptyd::terminal
