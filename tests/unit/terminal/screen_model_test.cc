#include "terminal/screen_model.h"

#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "tests/unit/terminal/screens.h"

namespace ptyd::terminal {
namespace {

Rows Shown(std::string_view output, Detail detail = Detail::kText) {
  ScreenModel model(6, 3);
  model.Feed(output, nullptr);
  return Look(model, detail).lines;
}

std::string Answers(std::string_view output) {
  ScreenModel model(80, 24);
  std::string answers;
  for (const char& byte : output) model.Feed({&byte, 1}, &answers);
  return answers;
}

TEST(ScreenModel, WrapsAndScrolls) {
  EXPECT_EQ(Shown("abcdefgh\r\n1\r\n2"), (Rows{"gh", "1", "2"}));
  EXPECT_EQ(Shown("top\033[2;3r\033[3Ha\r\nb\r\nc"), (Rows{"top", "b", "c"}));
}

TEST(ScreenModel, PlacesWideAndCombiningCharacters) {
  EXPECT_EQ(Shown("abcde日"), (Rows{"abcde", "日", ""}));
  EXPECT_EQ(Shown("🫠🫠🫠x"), (Rows{"🫠🫠🫠", "x", ""}));
  EXPECT_EQ(Shown("abcdee\u0301x"), (Rows{"abcdee\u0301", "x", ""}));
  EXPECT_EQ(Shown("日本\033[2Gx"), (Rows{" x本", "", ""}));
  EXPECT_EQ(Shown("\033(0lqk"), (Rows{"┌─┐", "", ""}));
}

TEST(ScreenModel, KeepsColours) {
  EXPECT_EQ(Shown("\033[1;91ma\033[22;38:2::1:2:3;48;5;200mb\033[mc", Detail::kAnsi)[0],
            "\033[0;1;91ma\033[0;38;2;1;2;3;48;5;200mb\033[0mc\033[0m");
}

TEST(ScreenModel, LeavingTheAlternateScreenBringsTheMainOneBack) {
  EXPECT_EQ(Shown("main\033[?1049h\033[Halt"), (Rows{"alt", "", ""}));
  EXPECT_EQ(Shown("main\033[?1049h\033[3Halt\033[?1049l!"), (Rows{"main!", "", ""}));
}

TEST(ScreenModel, ShrinkingKeepsTheCursorsRow) {
  ScreenModel model(6, 3);
  model.Feed("1\r\n2\r\nabcde", nullptr);
  model.Resize(4, 2);
  EXPECT_EQ(Look(model).lines, (Rows{"abcd", "e"}));
  EXPECT_EQ(Look(model, Detail::kRedraw).lines, (Rows{"1", "2"}));
}

TEST(ScreenModel, AnswersQueries) {
  EXPECT_EQ(Answers("\033[5;9H\033[6n"), "\033[5;9R");
  EXPECT_EQ(Answers("a\r\nbc\033[6n\033[5n"), "\033[2;3R\033[0n");
  EXPECT_EQ(Answers("\033[?2004h\033[?2004$p\033[?1$p\033[?7777$p"),
            "\033[?2004;1$y\033[?1;2$y\033[?7777;0$y");
  EXPECT_EQ(Answers("\033]11;?\a"), "\033]11;rgb:0000/0000/0000\a");
  EXPECT_EQ(Answers("\033[18t"), "\033[8;24;80t");
}

TEST(ScreenModel, NeverRepeatsWhatTheProgramWrote) {
  EXPECT_EQ(Answers("\033]2;rm -rf\a\033[21t\033P$q;rm -rf\033\\"), "\033P0$r\033\\");
}

TEST(ScreenModel, SurvivesExtremeSequences) {
  std::string many_parameters = "\033[";
  for (int i = 0; i < 1000; ++i) many_parameters += "1;";
  EXPECT_EQ(Shown("\033[9b" + many_parameters + "m" + many_parameters + "Hok")[0], "ok");
  EXPECT_EQ(Shown("\u0301\033[99999999999bx\033[2b")[0], "xxx");
  ScreenModel model(80, 24);
  model.Feed("\033[24;80H\0337", nullptr);
  model.Resize(1, 1);
  model.Feed("\0338日\033[@\033[Lx", nullptr);
  EXPECT_EQ(Look(model).lines, Rows{"x"});
}

TEST(ScreenModel, SurvivesRandomSequencesAndSizes) {
  constexpr std::string_view kFinals = "@ABCDEFGHIJKLMPSTXZ`abdefgrsumhl";
  std::minstd_rand random(1);
  ScreenModel model(10, 5);
  for (int i = 0; i < 20000; ++i) {
    const std::string sequence =
        Csi(random() % 4 == 0 ? "?" : "", static_cast<int>(random() % 12),
            ';' + std::to_string(random() % 12) + kFinals[random() % kFinals.size()]);
    model.Feed(sequence + (random() % 2 == 0 ? "日\u0301" : "x\n"), nullptr);
    if (random() % 50 != 0) continue;
    model.Resize(static_cast<int>(1 + random() % 12), static_cast<int>(1 + random() % 12));
    const ScreenSnapshot screen = Look(model);
    ASSERT_TRUE(screen.cursor_row < screen.rows && screen.cursor_col < screen.cols);
  }
}

TEST(ScreenModel, SkippingWhatScrolledAwayChangesNothing) {
  ScreenModel skipping(20, 5, 200);
  ScreenModel drawing(20, 5, 200);
  for (int i = 0; i < 3000; ++i) {
    const std::string pen = i % 700 == 0 ? Csi("", 31 + i / 700, "m") : "";
    const std::string line = pen + std::string(i % 30, 'x') + std::to_string(i) + "\r\n";
    skipping.Feed(line, nullptr);
    drawing.Feed(line, nullptr);
    drawing.emulator();
  }
  EXPECT_EQ(Look(skipping, Detail::kRedraw), Look(drawing, Detail::kRedraw));
  EXPECT_EQ(Look(skipping, Detail::kRedraw).lines.size(), 200);
  EXPECT_GT(skipping.skipped_bytes(), 0);
}

TEST(ScreenModel, MostOfAFloodOfLogLinesIsNeverDrawn) {
  const Rows kinds = {"\033[32mINFO\033[0m plain SGR",
                      "\033[01;31m\033[Kgcc's and grep's\033[m\033[K",
                      "\033[33mtput for xterm\033(B\033[m",
                      "\033[33mtput for tmux\033[m\017",
                      "\033]8;;file:///a\033\\a link\033]8;;\033\\ ✓",
                      "\033[2m" + std::string(2000, 'j')};
  for (const std::string& kind : kinds) {
    ScreenModel skipping(120, 10, 10);
    ScreenModel drawing(120, 10, 10);
    size_t fed = 0;
    for (int i = 0; fed < 400'000; ++i) {
      const std::string line = kind + std::to_string(i) + "\r\n";
      skipping.Feed(line, nullptr);
      if (fed > 330'000) drawing.Feed(line, nullptr);
      if (fed > 330'000) drawing.emulator();
      fed += line.size();
    }
    EXPECT_EQ(Look(skipping, Detail::kRedraw), Look(drawing, Detail::kRedraw));
    EXPECT_GT(skipping.skipped_bytes(), fed * 7 / 10) << kind.substr(0, 30);
  }
}

TEST(ScreenModel, ColoursLastThroughLinesThatAreNeverDrawn) {
  const Rows parts = {"\033[0m", "\033[m",   "\033[1m",    "\033[4m",     "\033[38;5;99m",
                      "\033[K",  "\033[42m", "\033[0;35m", "\033]8;;a\a", "\033]8;;\033\\",
                      "\017",    "é",        "\xf0\x9f"};
  std::minstd_rand random(1);
  for (int round = 0; round < 15; ++round) {
    ScreenModel skipping(40, 5, 20);
    ScreenModel drawing(40, 5, 20);
    std::string output;
    for (int i = 0; i < 900; ++i) {
      std::string line = std::to_string(i) + std::string(30, '.') + "\r\n";
      if (i < 400 && random() % 10 == 0) line.insert(0, parts[random() % parts.size()]);
      output += line;
      drawing.Feed(line, nullptr);
      drawing.emulator();
    }
    skipping.Feed(output, nullptr);
    ASSERT_EQ(Look(skipping, Detail::kRedraw), Look(drawing, Detail::kRedraw)) << round;
    EXPECT_GT(skipping.skipped_bytes(), 0);
  }
}

TEST(ScreenModel, LeavingTheLineDrawingSetIsNotSkipped) {
  std::string output = "\033(0q\033(B";
  for (int i = 0; i < 1000; ++i) output += "\r\nq";
  EXPECT_EQ(Shown(output), (Rows{"q", "q", "q"}));
}

TEST(ScreenModel, ARedrawGivesAnotherTerminalBothScreens) {
  ScreenModel original(10, 4);
  original.Feed("\033]0;hi\a$ vi\r\n\033[?1049h\033[?1h\033[2;3r\033[44m\033[K日\033[6n", nullptr);
  ScreenModel copy(10, 4);
  std::string answers;
  copy.Feed(Look(original, Detail::kRedraw).redraw, &answers);
  EXPECT_EQ(answers, "");
  for (const char* next : {"x", "\033[?1049l\033[mback"}) {
    original.Feed(next, nullptr);
    copy.Feed(next, nullptr);
    EXPECT_EQ(Look(copy, Detail::kAnsi), Look(original, Detail::kAnsi));
  }
}

TEST(ScreenModel, ARedrawKeepsAWrapThatIsDue) {
  for (const char* full_row : {"abcde\033[31mf\u0301\033[m", "abcd日", "abcde "}) {
    ScreenModel original(6, 3);
    original.Feed(full_row, nullptr);
    ScreenModel copy(6, 3);
    copy.Feed(Look(original, Detail::kRedraw).redraw, nullptr);
    original.Feed("next", nullptr);
    copy.Feed("next", nullptr);
    EXPECT_EQ(Look(copy, Detail::kAnsi), Look(original, Detail::kAnsi));
    EXPECT_EQ(Look(copy).lines[1], "next");
  }
}

TEST(ScreenModel, ACheckpointCarriesModesAndTitleOverAGap) {
  ScreenModel first(10, 4);
  first.Feed("\033]2;title\a\033[?1049;2004h", nullptr);
  ScreenModel second(10, 4);
  second.Feed(first.Checkpoint(), nullptr);
  second.MarkGap();
  EXPECT_EQ(Look(second).modes, Look(first).modes);
  EXPECT_EQ(Look(second).title, "title");
  EXPECT_TRUE(Look(second).approximate);
}

TEST(ScreenModel, IsApproximateAfterAGapUntilEveryCellIsKnownAgain) {
  const std::pair<std::string, bool> cases[] = {{"text", true},
                                                {"\033[2J", false},
                                                {"\033c", false},
                                                {"\033[Ha\033[K\r\nb\033[J", false},
                                                {"\033[Ha\r\nb\033[J", true},
                                                {"\r\n\n\n\n\n\n", false},
                                                {"\033[?1049h", false},
                                                {"\033[?1049h\033[?1049l", true}};
  for (const auto& [output, approximate] : cases) {
    ScreenModel model(10, 3);
    model.MarkGap();
    model.Resize(8, 3);
    model.Feed(output, nullptr);
    EXPECT_EQ(Look(model).approximate, approximate) << testing::PrintToString(output);
  }
}

TEST(ScreenModel, TheScrollbackIsLimitedInLinesAndInBytes) {
  ScreenModel model(80, 2);
  for (int i = 1; i <= 10'100; ++i) model.Feed(std::to_string(i) + "\r\n", nullptr);
  const Rows lines = Look(model, Detail::kRedraw).lines;
  ASSERT_EQ(lines.size(), kScrollbackLines);
  EXPECT_EQ(lines.front(), "100");
  EXPECT_EQ(DecodeSnapshot(model.Snapshot(DecodeRequest("r2"), 1000))->lines,
            (Rows{"10098", "10099"}));
  const ScreenSnapshot cramped = Look(model, Detail::kRedraw, 1000);
  EXPECT_EQ(cramped.lines.back(), "10099");
  EXPECT_FALSE(cramped.approximate);

  const std::string link = "\033]8;;" + std::string(4000, 'u') + "\a";
  model.Feed(link + std::string(80 * 1500, 'x'), nullptr);
  const Rows endless = Look(model, Detail::kRedraw, SIZE_MAX).lines;
  ASSERT_EQ(endless.size(), 1);
  EXPECT_LT(endless[0].size(), kMaxScrollbackBytes);
}

TEST(ScreenModel, ASnapshotThatIsTooLargeLosesItsColoursFirst) {
  ScreenModel model(40, 1);
  for (int i = 0; i < 20; ++i) model.Feed("\033[31ma\033[32mb", nullptr);
  const ScreenSnapshot screen = Look(model, Detail::kAnsi, 100);
  EXPECT_TRUE(screen.approximate);
  EXPECT_EQ(screen.lines.at(0).size(), 40);
}

TEST(Snapshot, UnknownFieldsAreSkippedAndBrokenOnesRefused) {
  const ScreenSnapshot snapshot = {.cols = 2, .rows = 1, .lines = {"a:"}};
  const std::string encoded = EncodeSnapshot(snapshot);
  EXPECT_EQ(DecodeSnapshot("Z3:new" + encoded), snapshot);
  EXPECT_EQ(DecodeSnapshot(encoded + "l9:short"), std::nullopt);
}

}  // namespace
}  // namespace ptyd::terminal
