#include "terminal/highlights.h"

#include <gtest/gtest.h>

#include <string>

#include "tests/unit/terminal/screens.h"

namespace ptyd::terminal {
namespace {

// The highlighted texts after `output`, on a screen of 20x8.
Rows HighlightedAfter(const std::string& output) {
  ScreenModel model(20, 8);
  model.Feed(output, nullptr);
  const HighlightedRows found = FindHighlights(Look(model, Detail::kAnsi).lines, 20);
  EXPECT_EQ(found.text, Look(model).lines);
  Rows texts;
  for (const HighlightSpan& span : found.spans) {
    texts.push_back(found.text[span.row].substr(span.begin, span.end - span.begin));
  }
  return texts;
}

TEST(Highlights, AreReverseVideoAndBackgrounds) {
  EXPECT_EQ(HighlightedAfter("one\r\n\033[7m two 語 \033[m\r\nthree"), Rows{"two 語"});
  EXPECT_EQ(HighlightedAfter("\033[44m\033[1mY\033[22mes\033[m No"), Rows{"Yes"});
  EXPECT_EQ(HighlightedAfter("\033[47ma\r\nb\r\nc\033[m\r\nd"), (Rows{"a", "b", "c"}));
  EXPECT_EQ(HighlightedAfter("a block: \033[7m \033[m"), Rows{});
}

TEST(Highlights, AreNotAPaintedScreenOrItsPanels) {
  const std::string box =
      "\033[44m\033[2Jtitle\033[47m\033[3;3H| one |\033[5;3H| three |\033[4;3H| ";
  EXPECT_EQ(HighlightedAfter(box + "\033[41mtwo\033[47m |"), Rows{"two"});
  // As in dialog(1), whose choice has the colour of the screen.
  EXPECT_EQ(HighlightedAfter(box + "\033[44mtwo\033[47m |"), Rows{"two"});
  EXPECT_EQ(HighlightedAfter("\033[47m| a |\r\n| \033[41mb\033[47m |\r\n| c |"), Rows{"b"});
}

TEST(Highlights, AreALoneStyleOnlyAmongFewStyles) {
  EXPECT_EQ(HighlightedAfter("one\r\n\033[1mtwo\033[m\r\nthree"), Rows{"two"});
  EXPECT_EQ(HighlightedAfter("\033[2mone\r\n\033[0;36mtwo\r\n\033[0;2mthree"), Rows{"two"});
  EXPECT_EQ(HighlightedAfter("\033[32mint\033[m a = \033[31m1\033[m;\r\n\033[34m// b"), Rows{});
  EXPECT_EQ(HighlightedAfter("\033[32mall of it"), Rows{});
}

}  // namespace
}  // namespace ptyd::terminal
