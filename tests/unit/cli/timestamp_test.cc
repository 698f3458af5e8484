#include <gmock/gmock.h>

#include <cstdlib>
#include <ctime>

#include "client/command_line/values.h"

namespace ptyd::cli {
namespace {

// Noon in Berlin, on the day after its clocks went forward.
constexpr WallTime kMondayNoon{std::chrono::seconds(1774864800)};

class TimestampTest : public testing::Test {
 protected:
  void SetUp() override {
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
    tzset();
  }
  void TearDown() override {
    unsetenv("TZ");
    tzset();
  }

  static std::string Local(std::string_view text) {
    const absl::StatusOr<WallTime> time = ParseTimestampAt(text, kMondayNoon);
    return time.ok() ? FormatTime(*time) : std::string(time.status().message());
  }
};

TEST_F(TimestampTest, TakesSystemdsForms) {
  const std::pair<const char*, const char*> cases[] = {
      {"now", "2026-03-30 12:00:00"},
      {"today", "2026-03-30 00:00:00"},
      {"yesterday", "2026-03-29 00:00:00"},
      {"tomorrow", "2026-03-31 00:00:00"},
      {"yesterday UTC", "2026-03-29 01:00:00"},
      {"-2h", "2026-03-30 10:00:00"},
      {"+1h 30min", "2026-03-30 13:30:00"},
      {"2 days ago", "2026-03-28 11:00:00"},
      {"5min left", "2026-03-30 12:05:00"},
      {"@1774864801", "2026-03-30 12:00:01"},
      {"9:05", "2026-03-30 09:05:00"},
      {" 23:59:58 ", "2026-03-30 23:59:58"},
      {"2026-01-31", "2026-01-31 00:00:00"},
      {"26-1-31", "2026-01-31 00:00:00"},
      {"2026-01-31 UTC", "2026-01-31 01:00:00"},
      {"2026-01-31 14:30", "2026-01-31 14:30:00"},
      {"Sat 2026-01-31 14:30:05 CET", "2026-01-31 14:30:05"},
      {"friday 2026-07-31 14:30:05 CEST", "2026-07-31 14:30:05"},
      {"2026-01-31T14:30:05Z", "2026-01-31 15:30:05"},
      {"2026-01-31T14:30-05:30", "2026-01-31 21:00:00"},
      {"2026-01-31 14:30 +0900", "2026-01-31 06:30:00"},
  };
  for (const auto& [text, local] : cases) EXPECT_EQ(Local(text), local) << text;
  EXPECT_EQ(ParseTimestampAt("12:00:00.000250", kMondayNoon).value_or(WallTime()),
            kMondayNoon + std::chrono::microseconds(250));
}

TEST_F(TimestampTest, RefusesTheRest) {
  for (const char* text : {"", " ", "2h", "-", "-2 fortnights", "@", "2026", "2026-02-30", "25:00",
                           "Mon 2026-01-31", "Mon", "12:00 Nowhere", "12:00 /etc/passwd", "UTC",
                           "Mon UTC", "31.01.2026", "infinite-past", "yesterday 12:00"}) {
    EXPECT_THAT(Local(text), testing::HasSubstr("is not a time, such as")) << text;
  }
}

}  // namespace
}  // namespace ptyd::cli
