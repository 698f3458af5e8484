// Where terminals differ, the expected values are those of xterm 379.

#include <gtest/gtest.h>

#include <string>

#include "tests/unit/terminal/screens.h"

namespace ptyd::terminal {
namespace {

// The rows up to the last that is used, with bars between them.
std::string RowsInUse(ScreenModel& model, Detail detail = Detail::kText) {
  std::string rows;
  for (const std::string& row : Look(model, detail).lines) rows += row + '|';
  return rows.substr(0, rows.find_last_not_of('|') + 1);
}

std::string At10x5(std::string_view output, Detail detail = Detail::kText) {
  ScreenModel model(10, 5);
  model.Feed(output, nullptr);
  return RowsInUse(model, detail);
}

Position CursorOf(ScreenModel& model) { return model.emulator().cursor().at; }

TEST(Emulator, AMarginStopsTheCursor) {
  EXPECT_EQ(At10x5("\033[2;4r\033[3;1H\033[9AX"), "|X");
  EXPECT_EQ(At10x5("\033[2;4r\033[1;1H\033[9BX"), "|||X");
  EXPECT_EQ(At10x5("\033[2;3r\033[5;1H\033[9AX\033[4;2H\033[9BY"), "|X||| Y");
  EXPECT_EQ(At10x5("\033[2;4r\033[?6h\033[9;2HX"), "||| X");
  EXPECT_EQ(At10x5("ab\033[5;9rc"), "abc");
}

TEST(Emulator, TheSavedCursorHasItsCharacterSetsAndOriginMode) {
  EXPECT_EQ(At10x5("\0337\033(0\0338abc"), "abc");
  EXPECT_EQ(At10x5("\033)0\016\0337\017\0338q"), "─");
  EXPECT_EQ(At10x5("\033[2;4r\033[?6h\0337\033[?6l\0338\033[HX"), "|X");
  EXPECT_EQ(At10x5("0123456789\0337\033[H\0338x"), "0123456789|x");
}

TEST(Emulator, EachScreenHasItsOwnSavedCursor) {
  const std::string both = "\033[2;2H\0337\033[?47h\033[4;4H\0337\033[?47l";
  EXPECT_EQ(At10x5(both + "\0338X"), "| X");
  EXPECT_EQ(At10x5(both + "\033[?47h\033[H\0338X"), "|||   X");
}

TEST(Emulator, ChangingTheColumnsModeClears) { EXPECT_EQ(At10x5("old\033[?3lnew"), "new"); }

TEST(Emulator, WhileAWrapIsDueTheCursorIsOnTheLastColumn) {
  EXPECT_EQ(At10x5("0123456789\bX"), "01234567X9");
  EXPECT_EQ(At10x5("0123456789\033[2DX"), "0123456X89");
  EXPECT_EQ(At10x5("0123456789\033[@"), "012345678");
  EXPECT_EQ(At10x5("0123456789\033[KX"), "012345678X");
  EXPECT_EQ(At10x5("0123456789\033[31mX"), "0123456789|X");
  EXPECT_EQ(At10x5("0123456789\nX"), "0123456789|         X");
}

TEST(Emulator, InsertingOrDeletingLinesGoesToTheFirstColumn) {
  EXPECT_EQ(At10x5("abc\033[LX"), "X|abc");
  EXPECT_EQ(At10x5("abc\r\ndef\033[A\033[MX"), "Xef");
  EXPECT_EQ(At10x5("\033[2;3rabc\033[LX"), "abcX");
}

TEST(Emulator, RepeatsOnlyWhatWasJustPrinted) {
  EXPECT_EQ(At10x5("x\033[12b"), "xxxxxxxxxx|xxx");
  EXPECT_EQ(At10x5("x\r\033[3b"), "x");
  EXPECT_EQ(At10x5("日\033[2b"), "日日日");
  EXPECT_EQ(At10x5("x\033[65535b").substr(44), "xxxxxx");
}

TEST(Emulator, HasNewlineModeAndReverseWrap) {
  EXPECT_EQ(At10x5("\033[20ha\nb\033[20l\nc"), "a|b| c");
  EXPECT_EQ(At10x5("0123456789a\b\bX"), "0123456789|X");
  EXPECT_EQ(At10x5("\033[?45h0123456789a\b\bX"), "012345678X|a");
  EXPECT_EQ(At10x5("\033[?45h0123456789\bX"), "012345678X");
}

TEST(Emulator, MovesColumns) {
  EXPECT_EQ(At10x5("abcd\r\nefgh\033[2 @"), "cd|gh");
  EXPECT_EQ(At10x5("abcd\r\nefgh\033[2 A"), "  abcd|  efgh");
  EXPECT_EQ(At10x5("abcd\r\nefgh\033[2G\033['}"), "a bcd|e fgh");
  EXPECT_EQ(At10x5("abcd\r\nefgh\033[2G\033[2'~"), "ad|eh");
}

TEST(Emulator, HasSideMarginsAndRectangles) {
  EXPECT_EQ(At10x5("abcd\r\nefgh\033[?69h\033[2;3s\033[S"), "afgd|e  h");
  EXPECT_EQ(At10x5("\033[?69h\033[2;3s\033[2Gwxyz"), " wx| yz");
  EXPECT_EQ(At10x5("\033[42;1;2;2;4$x\033[2;3;2;3$z\033[1;1;2;4;1;2;6$v"),
            " ***| * *  ***|      * *");
  EXPECT_EQ(At10x5("a\033[1\"qb\033[0\"qc\033[?2J"), " b");
}

TEST(Emulator, TextThatRunsIntoTheSideMarginsIsInsertedFromThere) {
  EXPECT_EQ(At10x5("abc\033[4h\033[?69h\033[2;8sXYZ"), "XYZbc");
}

TEST(Emulator, HasTabStops) {
  EXPECT_EQ(At10x5("a\tb\tc"), "a       bc");
  EXPECT_EQ(At10x5("\033[3g\033[4G\033H\ra\tb\033[9G\033[Z\033[Zc"), "c  b");
}

TEST(Emulator, AGraphemeClusterIsOneGlyph) {
  const std::pair<std::string, int> clusters[] = {{"👩‍💻", 2},
                                                  {"👨‍👩‍👧‍👦", 2},
                                                  {"👍🏽", 2},
                                                  {"🇳🇴", 2},
                                                  {"❤️", 2},
                                                  {"1️⃣", 2},
                                                  {"🏳️‍🌈", 2},
                                                  {"e\u0301\u0304", 1},
                                                  {"\u1112\u1161\u11ab", 2}};
  for (const auto& [cluster, width] : clusters) {
    ScreenModel model(10, 5);
    for (const char& byte : cluster + cluster) model.Feed({&byte, 1}, nullptr);
    EXPECT_EQ(CursorOf(model).col, 2 * width) << cluster;
    EXPECT_EQ(RowsInUse(model), cluster + cluster);
    EXPECT_EQ(At10x5(cluster + "\rx"), "x") << cluster;
  }
  EXPECT_EQ(At10x5("012345678❤️"), "012345678|❤️");
}

TEST(Emulator, KeepsUnderlineStylesAndColours) {
  EXPECT_EQ(At10x5("\033[4:3;58;2;1;2;3ma\033[21;58:5:9mb\033[4:0;59;53mc", Detail::kAnsi),
            "\033[0;4:3;58:2::1:2:3ma\033[0;4:2;58:5:9mb\033[0;53mc\033[0m");
}

TEST(Emulator, LinksAndClustersThatAreGoneMakeRoomForNewOnes) {
  ScreenModel model(10, 2);
  model.Feed("\033]8;;http://kept\ak\u0301\r\n", nullptr);
  for (int i = 0; i < 3000; ++i) {
    model.Feed("\r\033]8;;http://" + std::string(900, 'x') + std::to_string(i) + "\ax", nullptr);
  }
  const std::string redraw = RedrawFor(model);
  EXPECT_NE(redraw.find("http://kept\033\\k\u0301"), std::string::npos);
  EXPECT_NE(redraw.find("x2999\033\\x"), std::string::npos);
}

TEST(Reflow, NarrowingAndWideningLosesNothing) {
  const std::string line = "abcdefghijklmnopqrstuvwxyz0123";
  ScreenModel model(40, 5);
  model.Feed(line, nullptr);
  model.Resize(10, 5);
  EXPECT_EQ(RowsInUse(model), "abcdefghij|klmnopqrst|uvwxyz0123");
  model.Resize(2, 2);
  model.Resize(40, 2);
  model.Feed("!", nullptr);
  EXPECT_EQ(Look(model, Detail::kRedraw).lines, Rows{});
  EXPECT_EQ(RowsInUse(model), line + '!');
  EXPECT_FALSE(Look(model).approximate);
}

TEST(Reflow, TheCursorStaysWithItsText) {
  ScreenModel model(10, 4);
  model.Feed("one\r\n0123456789abc\033[A\033[8G", nullptr);
  model.Resize(4, 4);
  model.Feed("X", nullptr);
  EXPECT_EQ(RowsInUse(model), "0123|456X|89ab|c");
  model.Resize(20, 4);
  model.Feed("Y", nullptr);
  EXPECT_EQ(RowsInUse(model), "one|0123456XY9abc");
}

TEST(Reflow, AWideCharacterLeavesNoGapBehind) {
  ScreenModel model(5, 3);
  model.Feed("abcd日 本", nullptr);
  model.Resize(3, 3);
  model.Resize(12, 3);
  EXPECT_EQ(RowsInUse(model), "abcd日 本");
}

TEST(Reflow, LinesComeBackFromTheScrollbackAsTheyWere) {
  ScreenModel model(20, 3);
  model.Feed("\033[4:3;31ma👩‍💻\033]8;;http://x\ab\033]8;;\a\033[m\r\n1\r\n2\r", nullptr);
  const ScreenSnapshot before = Look(model, Detail::kRedraw);
  model.Resize(20, 1);
  EXPECT_EQ(Look(model, Detail::kRedraw).lines.size(), 2);
  model.Resize(20, 3);
  EXPECT_EQ(Look(model, Detail::kRedraw), before);
}

TEST(Reflow, TheMainScreenIsWrappedAnewBehindAFullScreenProgram) {
  ScreenModel model(10, 3);
  model.Feed("$ vi notes\r\n\033[?1049h\033[H0123456789", nullptr);
  model.Resize(6, 3);
  EXPECT_EQ(RowsInUse(model), "012345");
  model.Feed("\033[?1049l$", nullptr);
  EXPECT_EQ(RowsInUse(model), "$ vi n|otes|$");
}

}  // namespace
}  // namespace ptyd::terminal
