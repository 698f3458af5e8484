#include "base/units.h"

#include <gtest/gtest.h>

namespace ptyd::test {
namespace {

using namespace std::chrono_literals;

TEST(Units, DurationsAreSystemds) {
  const std::pair<const char*, std::chrono::milliseconds> cases[] = {
      {"0", 0ms},      {"5", 5s},         {"1.1", 1100ms},  {"500ms", 500ms},  {"2min", 2min},
      {"2m", 2min},    {"1min 30s", 90s}, {"1h30m", 90min}, {" 2 days ", 48h}, {"1us", 1ms},
      {"1.5h", 90min}, {"1w", 168h},      {"1M", 43830min}, {"1y", 8766h}};
  for (const auto& [text, value] : cases)
    EXPECT_EQ(ParseDuration(text).value_or(-1ms), value) << text;
  for (const char* text : {"", "s", "-1", "1x", "1..2", "1e3", "nan", "99999999999y"}) {
    EXPECT_FALSE(ParseDuration(text).ok()) << text;
  }
}

TEST(Units, SizesAreSystemds) {
  EXPECT_EQ(ParseBytes("512M").value_or(0), 512U << 20);
  EXPECT_EQ(ParseBytes("1.5K").value_or(0), 1536);
  EXPECT_EQ(ParseBytes("77").value_or(0), 77);
  for (const char* text : {"", "M", "-1K", "1Q", "99999999T"}) {
    EXPECT_FALSE(ParseBytes(text).ok()) << text;
  }
}

TEST(Units, QuantitiesArePrintedInTheirLargestUnits) {
  EXPECT_EQ(FormatDuration(0s), "0s");
  EXPECT_EQ(FormatDuration(2250ms), "2s 250ms");
  EXPECT_EQ(FormatDuration(3959s), "1h 5min");
  EXPECT_EQ(FormatDuration(3601s), "1h");
  EXPECT_EQ(FormatBytes(0), "0B");
  EXPECT_EQ(FormatBytes(1536), "1.5K");
  EXPECT_EQ(FormatBytes(2U << 30), "2G");
}

TEST(Units, AnErrorQuotesTheTextAndShowsARightOne) {
  EXPECT_EQ(ParseDuration("soon").status().message(),
            R"("soon" is not a duration, such as 500ms, 30s or 2min)");
  EXPECT_EQ(ParseBytes("big").status().message(),
            R"("big" is not a size, such as 64K, 512M or 2G)");
}

}  // namespace
}  // namespace ptyd::test
