#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cstdlib>
#include <random>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "terminal/clean_text.h"
#include "terminal/queries.h"
#include "terminal/replay_filter.h"
#include "terminal/unicode.h"

namespace ptyd::terminal {
namespace {

using Pieces = std::vector<std::string>;

// Whole sequences, their fragments and stray bytes, so that most inputs are half well-formed.
std::string AnyOutput() {
  static const Pieces kFragments = {"\033",       "\033[",     "\033]",       "\033P",
                                    "\033\\",     "\a",        "\x18",        "\r",
                                    "\n",         "\r\n",      "\b",          "\t",
                                    ";",          "?",         "6",           "n",
                                    "c",          "m",         "K",           "H",
                                    "$q",         "11;?",      " ",           "word",
                                    "é",          "日",        "🌲",           "\u0301",
                                    "\xf0\x9f",   "\x80",      "\033[6n",     "\033]11;?\033\\",
                                    "\033[1;31m", "\033[m",    "\033[K",      "\033[2P",
                                    "\033[3D",    "\033[2;3H", "\033[2J",     "\033[A",
                                    "\033[2;4r",  "\033[r",    "\033[?1049h", "\033[?1049l",
                                    "\033[5b",    "\0337",     "\0338",       "\033[L",
                                    "\033[4h",    "\033(0",    "\033(B",      std::string(70, '0')};
  const auto stray =
      rc::gen::map(rc::gen::arbitrary<char>(), [](char c) { return std::string{c}; });
  const auto piece = rc::gen::weightedOneOf<std::string>(
      {{9, rc::gen::elementOf(kFragments)}, {1, rc::gen::resize(rc::kNominalSize, stray)}});
  std::string output;
  for (const std::string& part : *rc::gen::container<Pieces>(piece)) output += part;
  return output;
}

Pieces SplitAnywhere(const std::string& bytes) {
  std::minstd_rand random(*rc::gen::arbitrary<uint32_t>());
  Pieces pieces;
  for (size_t at = 0; at < bytes.size(); at += pieces.back().size()) {
    pieces.push_back(bytes.substr(at, 1 + random() % 5));
  }
  return pieces;
}

// With a fixed seed, so that every run tries the same inputs.
void CheckProperty(void (*property)()) {
  setenv("RC_PARAMS", "seed=20260101 max_success=1000", /*overwrite=*/0);
  EXPECT_TRUE(rc::check(property));
}

Pieces NumberedLines(const Pieces& pieces) {
  Pieces lines;
  CleanText text(10, 2, [&lines](uint64_t number, std::string_view line) {
    lines.push_back(std::to_string(number) + ' ' + std::string(line));
  });
  for (const std::string& piece : pieces) text.Feed(piece);
  text.Finish();
  return lines;
}

std::string Filtered(const Pieces& pieces, bool answering = false) {
  ReplayFilter filter;
  filter.set_answering(answering);
  std::string out;
  for (const std::string& piece : pieces) {
    filter.Feed(piece, out);
    RC_ASSERT(filter.held() <= kMaxHeldBytes);
  }
  return out;
}

TEST(Property, CleanTextIsTheSameWhereverInputIsSplit) {
  CheckProperty([] {
    const std::string bytes = AnyOutput();
    RC_ASSERT(NumberedLines(SplitAnywhere(bytes)) == NumberedLines({bytes}));
  });
}

// Whole, most of it bypasses the emulator. In pieces, none of it does.
TEST(Property, ALogGivesItsLinesWithTheirNumbers) {
  CheckProperty([] {
    static const std::vector<std::pair<std::string, std::string>> kParts = {
        {"word", "word"},     {" ", " "},         {"\t", "\t"},         {"日", "日"},
        {"\u0301", "\u0301"}, {"👩", "👩"},         {"\u200d", "\u200d"}, {"❤", "❤"},
        {"\ufe0f", "\ufe0f"}, {"\xff", "\uFFFD"}, {"\033[1;31m", ""},   {"\033[K", ""},
        {"\033(B", ""},       {"\u009b", ""},     {"\n", "\n"},         {"\r\n", "\n"}};
    std::string bytes;
    Pieces expected = {"1 "};
    using Parts = std::remove_const_t<decltype(kParts)>;
    for (const auto& [output, text] : *rc::gen::container<Parts>(rc::gen::elementOf(kParts))) {
      bytes += output;
      if (text == "\n") expected.push_back(std::to_string(expected.size() + 1) + ' ');
      if (text != "\n") expected.back() += text;
    }
    bytes += '\n';
    RC_ASSERT(NumberedLines({bytes}) == expected);
    RC_ASSERT(NumberedLines(SplitAnywhere(bytes)) == expected);
  });
}

TEST(Property, CleanTextIsPrintable) {
  CheckProperty([] {
    for (std::string line : NumberedLines({AnyOutput()})) {
      std::erase(line, '\t');
      RC_ASSERT(PrintableText(line) == line);
    }
  });
}

TEST(Property, ReplayIsTheSameWhereverInputIsSplit) {
  CheckProperty([] {
    const std::string bytes = AnyOutput();
    RC_ASSERT(Filtered(SplitAnywhere(bytes)) == Filtered({bytes}));
  });
}

TEST(Property, ReplayHoldsNoQuery) {
  CheckProperty([] {
    const std::string replay = Filtered({AnyOutput()});
    Scanner scanner;
    std::string_view rest = replay;
    while (const Token* token = scanner.Next(rest)) RC_ASSERT(!IsQuery(*token));
  });
}

TEST(Property, TheAnswererGetsEveryByte) {
  CheckProperty([] {
    const std::string bytes = AnyOutput();
    RC_ASSERT(Filtered(SplitAnywhere(bytes), /*answering=*/true) == bytes);
  });
}

TEST(Property, ModesSurviveBeingWrittenDown) {
  CheckProperty([] {
    const Modes modes = Modes::After(AnyOutput());
    RC_ASSERT(Modes::After(modes.Establish()) == modes);
    Modes undone = Modes::After(modes.Establish() + modes.Undo());
    undone.charsets() = undone.charsets().Lasting();
    RC_ASSERT(undone == Modes());
  });
}

}  // namespace
}  // namespace ptyd::terminal
