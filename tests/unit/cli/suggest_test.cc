#include "client/command_line/suggest.h"

#include <gtest/gtest.h>

namespace ptyd::cli {
namespace {

TEST(SuggestTest, OffersOnlyTheNearest) {
  const std::vector<std::string> words = {"status", "stop", "top", "rm", "history", "--since", ""};
  EXPECT_EQ(DidYouMean("stauts", words), "; did you mean status?");
  EXPECT_EQ(DidYouMean("STOP", words), "; did you mean stop?");
  EXPECT_EQ(DidYouMean("hist", words), "; did you mean history?");
  EXPECT_EQ(DidYouMean("st", words), "; did you mean status or stop?");
  EXPECT_EQ(DidYouMean("--snice", words), "; did you mean --since?");
  for (const char* far : {"", "x", "--", "frobnicate"})
    EXPECT_EQ(DidYouMean(far, words), "") << far;
}

}  // namespace
}  // namespace ptyd::cli
