#include "terminal/clean_text.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

namespace ptyd::terminal {
namespace {

using Lines = std::vector<std::string>;

Lines Cleaned(std::string_view bytes, size_t columns = 0) {
  Lines lines;
  CleanText text([&lines](uint64_t, std::string_view line) { lines.emplace_back(line); });
  text.set_columns(columns);
  text.Feed(bytes);
  text.Finish();
  return lines;
}

TEST(CleanText, AFinalNewlineStartsNoLine) {
  EXPECT_EQ(Cleaned("one\r\ntwo\r\n"), (Lines{"one", "two"}));
  EXPECT_EQ(Cleaned("one\n\n>>> "), (Lines{"one", "", ">>> "}));
  EXPECT_EQ(Cleaned("one\n\033[0m"), Lines{"one"});
}

TEST(CleanText, RemovesSequencesAndControls) {
  EXPECT_EQ(Cleaned("localhost:\033[1m5173\033[0m"), Lines{"localhost:5173"});
  EXPECT_EQ(Cleaned("\033]0;title\aa\033]8;;http://x\033\\b\033(Bc\033P+q\033\\"), Lines{"abc"});
  EXPECT_EQ(Cleaned("a\a\x7f\u009bb\tc"), Lines{"ab\tc"});
}

TEST(CleanText, AppliesEdits) {
  EXPECT_EQ(Cleaned("abcdef\rXY\n"), Lines{"XYcdef"});
  EXPECT_EQ(Cleaned("step 10\r\033[Kstep 9"), Lines{"step 9"});
  EXPECT_EQ(Cleaned("abc\b \b\r\n"), Lines{"ab"});
  EXPECT_EQ(Cleaned("abcdef\033[3D\033[1K\r\n"), Lines{"    ef"});
  EXPECT_EQ(Cleaned("abcdef\033[2K\033[1Gx"), Lines{"x"});
  EXPECT_EQ(Cleaned("abcdef\033[2G\033[2P\033[@X"), Lines{"aXdef"});
  EXPECT_EQ(Cleaned("a\033[3Cb"), Lines{"a   b"});
  EXPECT_EQ(Cleaned("N\bNA\bA_\bM_\bE"), Lines{"NAME"});
}

TEST(CleanText, KeepsTheSpaceOfARedrawnPrompt) {
  EXPECT_EQ(Cleaned(">>> abc\r>>> \033[K"), Lines{">>> "});
}

TEST(CleanText, EditsByColumn) {
  EXPECT_EQ(Cleaned("日本\b\bab"), Lines{"日ab"});
  EXPECT_EQ(Cleaned("日本\rx"), Lines{"x 本"});
  EXPECT_EQ(Cleaned("e\u0301x\rA"), Lines{"Ax"});
}

TEST(CleanText, ReplacesWhatIsNotUtf8) {
  EXPECT_EQ(Cleaned(std::string("x\377y\0z", 5)), Lines{"x\uFFFDyz"});
  EXPECT_EQ(Cleaned("\xf0\x9f\nb\xe2"), (Lines{"\uFFFD", "b\uFFFD"}));
  EXPECT_EQ(Cleaned("\xed\xa0\x80"), Lines{"\uFFFD\uFFFD\uFFFD"});
  EXPECT_EQ(Cleaned("\xc0\xaf"), Lines{"\uFFFD\uFFFD"});
}

TEST(CleanText, HoldsBackHalfACharacter) {
  CleanText text([](uint64_t, std::string_view) {});
  text.Feed("a\xf0\x9f");
  EXPECT_EQ(text.Unfinished(), "a");
  EXPECT_EQ(text.pending(), 2);
  text.Feed("\x8c\xb2");
  EXPECT_EQ(text.Unfinished(), "a🌲");
  EXPECT_EQ(text.pending(), 0);
}

TEST(CleanText, AJumpKeepsNumbersAndSkipsHalfACharacter) {
  std::string seen;
  CleanText text([&seen](uint64_t number, std::string_view line) {
    seen += std::to_string(number) + ':' + std::string(line) + ' ';
  });
  text.Feed("a\nb");
  text.Jump(41);
  text.Feed("\x8c\xb2x\ny\n");
  EXPECT_EQ(seen, "1:a 2:b 42:x 43:y ");
}

TEST(CleanText, AnUnterminatedStringHidesOnlyItsLine) {
  EXPECT_EQ(Cleaned("a\033]0;oops\nb\n"), (Lines{"a", "b"}));
}

TEST(CleanText, KeepsWhatIsDrawnOnOtherRows) {
  EXPECT_EQ(Cleaned("\033[1;1Hfirst\033[5;20Hsecond\033[5;20HS"), Lines{"first Second"});
}

TEST(CleanText, JoinsALineThatReadlineWrapped) {
  EXPECT_EQ(Cleaned("$ echo 123 \r456\r\n", 10), Lines{"$ echo 123456"});
}

TEST(CleanText, HandsOverAVeryLongLineInParts) {
  const std::string line(kMaxCleanLineBytes + 20000, 'x');
  const Lines parts = Cleaned(line + "\r\n");
  ASSERT_EQ(parts.size(), 2);
  EXPECT_TRUE(parts[0] + parts[1] == line);
}

}  // namespace
}  // namespace ptyd::terminal
