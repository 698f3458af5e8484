#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "terminal/row_text.h"
#include "tests/unit/terminal/screens.h"

namespace ptyd::terminal {
namespace {

// Each # becomes a small number.
std::string AnySequence(std::minstd_rand& random) {
  // clang-format off
  static const std::vector<std::string> kKinds = {
      "a", "word ", "qx", "a line that wraps", "日", "日本語", "é", "\u0301", "👩", "\u200d", "💻", "🏽", "🇳",
      "❤", "\ufe0f", "\xf0\x9f", "\r", "\n", "\r\n", "\r\n", "\b", "\t", "\016", "\017", "\030",
      "\033[#A", "\033[#B", "\033[#C", "\033[#D", "\033[#G", "\033[#;#H", "\033[#Z", "\033[#\n;#H",
      "\033[#J", "\033[J", "\033[#K", "\033[K", "\033[?K", "\033[#@", "\033[#P", "\033[#X", "\033[#L",
      "\033[#M", "\033[#S", "\033[#T", "\033[#b", "\033[# @", "\033[#'}", "\033[42;#;#;#;#$x",
      "\033[#;#;#;#;1;#;#$v", "\033[#;#r", "\033[r", "\033[?69h\033[#;#s", "\033[?69l", "\0337",
      "\0338", "\033M", "\0336", "\033H", "\033[g", "\033[3g", "\033(0", "\033(B", "\033)0", "\033*0",
      "\033N", "\033[m", "\033[m", "\033[#m", "\033[3#m", "\033[4#m", "\033[4:#m", "\033[58;5;#m",
      "\033[38;2;#;#;#m", "\033[1\"q", "\033[\"q", "\033[4h", "\033[4l", "\033[20h", "\033[20l",
      "\033[?6h", "\033[?6l", "\033[?7l", "\033[?7h", "\033[?45h", "\033[?1049h", "\033[?1049l",
      "\033[?47h", "\033[?47l", "\033[?100#h", "\033[# q", "\033[>#u", "\033[!p", "\033c",
      "\033]8;id=#;http://x/#\033\\", "\033]8;;\a", "\033]2;title #\033\\", "\033[22t", "\033[23t",
      "\033]7;file:///#\a", "\033]11;rgb:#/#/#\a", "\033]4;#;red\a", "\033]104\a", "\033[6n"};
  // clang-format on
  std::string sequence = kKinds[random() % kKinds.size()];
  for (char& byte : sequence) byte = byte == '#' ? static_cast<char>('0' + random() % 8) : byte;
  return sequence;
}

// A redraw writes a blank as a space, and the two look the same.
std::string DescribeGrid(const Grid& grid, const StringTable& strings) {
  std::string text;
  for (int row = 0; row < grid.rows(); ++row) {
    CellWriter writer(strings, CellWriter::Pens::kWhole, text);
    for (int col = 0; col < grid.cols(); ++col) {
      writer.Write(grid[row], col, col + 1);
      text += '|';
    }
    writer.SetPen(Pen());
    text += grid[row].wrapped ? "wraps\n" : "\n";
  }
  return text;
}

std::string TextOfScrollback(ScreenModel& model) {
  const ScreenSnapshot snapshot = Look(model, Detail::kRedraw);
  std::string text;
  for (const std::string& line : snapshot.lines) {
    StringTable strings;
    Row row = {.cells = ReadCells(line, strings)};
    std::erase_if(row.cells, [](const Cell& cell) { return cell.glyph == ' '; });
    text += DescribeGrid(Grid(row.size(), {row}), strings);
  }
  return text + (snapshot.last_line_is_open ? "goes on" : "");
}

testing::AssertionResult HaveSameState(ScreenModel& one, ScreenModel& other) {
  const Emulator& a = one.emulator();
  const Emulator& b = other.emulator();
  const auto describe_pen = [](const Emulator& emulator) {
    std::string text;
    CellWriter(emulator.strings(), CellWriter::Pens::kWhole, text).SetPen(emulator.pen());
    return text;
  };
  const auto stops = [](const Emulator& e) { return e.tab_stops() << (kWidestScreen - e.cols()); };
  const std::pair<const char*, bool> parts[] = {
      {"screen", DescribeGrid(a.grid(), a.strings()) == DescribeGrid(b.grid(), b.strings())},
      {"main screen",
       DescribeGrid(a.main_grid(), a.strings()) == DescribeGrid(b.main_grid(), b.strings())},
      {"scrollback", TextOfScrollback(one) == TextOfScrollback(other)},
      {"cursor", a.cursor() == b.cursor() && a.just_printed() == b.just_printed()},
      {"saved cursor", a.saved_cursor(false) == b.saved_cursor(false) &&
                           a.saved_cursor(true) == b.saved_cursor(true)},
      {"pen", describe_pen(a) == describe_pen(b)},
      {"modes", a.modes() == b.modes() && a.margins() == b.margins()},
      {"labels", a.labels() == b.labels()},
      {"tab stops", stops(a) == stops(b)}};
  for (const auto& [name, same] : parts) {
    if (same) continue;
    return testing::AssertionFailure() << "another " << name << ":\n"
                                       << testing::PrintToString(RedrawFor(one)) << "\n"
                                       << testing::PrintToString(RedrawFor(other));
  }
  return testing::AssertionSuccess();
}

// `--gtest_random_seed=N` tries other inputs.
TEST(Redraw, AtAnyByteAndThenTheRestGivesTheSameStateAsTheWholeOutput) {
  std::minstd_rand random(1 + GTEST_FLAG_GET(random_seed));
  for (int round = 0; round < 150; ++round) {
    const int cols = static_cast<int>(1 + random() % 9);
    const int rows = static_cast<int>(1 + random() % 5);
    std::string output;
    for (int i = 0; i < 25; ++i) output += AnySequence(random);
    ScreenModel whole(cols, rows);
    whole.Feed(output, nullptr);
    ScreenModel so_far(cols, rows);
    for (size_t cut = 1; cut <= output.size(); ++cut) {
      so_far.Feed(output.substr(cut - 1, 1), nullptr);
      ScreenModel viewer(cols, rows);
      std::string answers;
      viewer.Feed(RedrawFor(so_far), &answers);
      ASSERT_EQ(answers, "");
      viewer.Feed(output.substr(cut - so_far.pending()), nullptr);
      ASSERT_TRUE(HaveSameState(whole, viewer))
          << cols << 'x' << rows << ' ' << testing::PrintToString(output.substr(0, cut))
          << " and then " << testing::PrintToString(output.substr(cut));
    }
  }
}

TEST(Redraw, AfterResizesGivesTheSameState) {
  std::minstd_rand random(1 + GTEST_FLAG_GET(random_seed));
  for (int round = 0; round < 300; ++round) {
    ScreenModel original(8, 4);
    std::string story;
    for (int step = 0; step < 4; ++step) {
      std::string output;
      for (int i = 0; i < 12; ++i) output += AnySequence(random);
      const int cols = static_cast<int>(2 + random() % 9);
      const int rows = static_cast<int>(1 + random() % 5);
      story += testing::PrintToString(output) + ' ' + std::to_string(cols) + 'x' +
               std::to_string(rows) + ' ';
      original.Feed(output, nullptr);
      original.Resize(cols, rows);
      ScreenModel viewer(cols, rows);
      viewer.Feed(RedrawFor(original), nullptr);
      ASSERT_TRUE(HaveSameState(original, viewer)) << story;
    }
  }
}

TEST(Redraw, RestoresWhatOnlyShowsLater) {
  ScreenModel model(10, 5);
  model.Feed(
      "\033]7;file:///tmp\a\033]11;#102030\a\033[3g\033[4G\033H\r\033]8;;http://x\a\033[4:3ma",
      nullptr);
  const std::string redraw = RedrawFor(model);
  for (const char* part : {"\033]7;file:///tmp\a", "\033]11;#102030\a", "\033[3g\033[4G\033H",
                           "\033[0;4:3m\033]8;;http://x\033\\a"}) {
    EXPECT_NE(redraw.find(part), std::string::npos) << part + 1;
  }
}

TEST(Redraw, KeepsALineWholeThatHasPartlyScrolledOff) {
  ScreenModel model(100, 2);
  const std::string url = "https://" + std::string(102, 'x');
  model.Feed(url + "\r\n", nullptr);
  model.Resize(70, 2);
  ScreenModel viewer(70, 2);
  viewer.Feed(RedrawFor(model), nullptr);
  viewer.Resize(120, 2);
  EXPECT_EQ(Look(viewer).lines, (Rows{url, ""}));
}

}  // namespace
}  // namespace ptyd::terminal
