// ParseTimestamp of values.h. libsystemd does not export its own parser.

#include <ctime>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/time/time.h"
#include "client/command_line/values.h"

namespace ptyd::cli {
namespace {

// The C library's, as FormatTime uses it: Abseil's does not follow a $TZ such as "CET-1CEST".
constexpr std::nullopt_t kLocalZone = std::nullopt;
using Zone = std::optional<absl::TimeZone>;

absl::CivilDay DayOf(absl::Time time, const Zone& zone) {
  if (zone) return absl::ToCivilDay(time, *zone);
  const time_t seconds = absl::ToTimeT(time);
  tm local{};
  localtime_r(&seconds, &local);
  return absl::CivilDay(local.tm_year + 1900, local.tm_mon + 1, local.tm_mday);
}

absl::Time InstantOf(absl::CivilSecond civil, const Zone& zone) {
  if (zone) return absl::FromCivil(civil, *zone);
  tm local = absl::ToTM(absl::FromCivil(civil, absl::UTCTimeZone()), absl::UTCTimeZone());
  local.tm_isdst = -1;
  return absl::FromTimeT(mktime(&local));
}

// As if it were in UTC.
std::optional<absl::Time> ParseAs(const std::string& format, absl::string_view text) {
  absl::Time time;
  const bool parsed = absl::ParseTime(format, std::string(text), &time, nullptr);
  // Abseil also takes words such as "infinite-past".
  return parsed && !absl::ascii_isalpha(text.front()) ? std::optional(time) : std::nullopt;
}

// "UTC", "Asia/Tokyo", "+05:30", or an abbreviation of the local zone, such as "CEST".
Zone ZoneNamed(absl::string_view name) {
  if (name == "Z" || name == "UTC") return absl::UTCTimeZone();
  if (const auto midnight = ParseAs("%Ez", name)) {
    return absl::FixedTimeZone(static_cast<int>(-absl::ToUnixSeconds(*midnight)));
  }
  absl::TimeZone zone;
  if (absl::ascii_isupper(name.front()) && absl::LoadTimeZone(std::string(name), &zone))
    return zone;
  tzset();
  constexpr int kHour = 3600;
  if (name == tzname[0]) return absl::FixedTimeZone(static_cast<int>(-timezone));
  if (name == tzname[1]) return absl::FixedTimeZone(static_cast<int>(-timezone) + kHour);
  return kLocalZone;
}

// A zone is the last word, or follows the time of day directly.
Zone TakeZone(absl::string_view& text) {
  size_t start = text.find_first_of("+-Z ", text.find(':'));
  if (start == text.npos) start = text.rfind(' ');
  if (start == text.npos) return kLocalZone;
  const Zone zone = ZoneNamed(absl::StripAsciiWhitespace(text.substr(start)));
  if (zone) text = absl::StripAsciiWhitespace(text.substr(0, start));
  return zone;
}

std::optional<absl::Weekday> TakeWeekday(absl::string_view& text) {
  constexpr absl::string_view kNames[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                          "Friday", "Saturday", "Sunday"};
  const absl::string_view word = text.substr(0, text.find(' '));
  for (int day = 0; day < 7 && word != text; ++day) {
    if (!absl::EqualsIgnoreCase(word, kNames[day]) &&
        !absl::EqualsIgnoreCase(word, kNames[day].substr(0, 3))) {
      continue;
    }
    text = absl::StripAsciiWhitespace(text.substr(word.size()));
    return static_cast<absl::Weekday>(day);
  }
  return std::nullopt;
}

// What a clock in the text's zone reads then, as if that zone were UTC.
std::optional<absl::Time> ParseClockReading(absl::string_view text, absl::CivilDay today) {
  const absl::TimeZone utc = absl::UTCTimeZone();
  if (text == "yesterday") return absl::FromCivil(today - 1, utc);
  if (text == "today") return absl::FromCivil(today, utc);
  if (text == "tomorrow") return absl::FromCivil(today + 1, utc);
  for (const char* clock : {"%H:%M", "%H:%M:%E*S"}) {
    if (const auto time = ParseAs(clock, text))
      return absl::FromCivil(today, utc) + (*time - absl::UnixEpoch());
  }
  for (const char* date : {"%y-%m-%d", "%E4Y-%m-%d"}) {
    for (const char* clock : {"", " %H:%M", " %H:%M:%E*S", "T%H:%M", "T%H:%M:%E*S"}) {
      if (const auto time = ParseAs(absl::StrCat(date, clock), text)) return time;
    }
  }
  return std::nullopt;
}

std::optional<absl::Time> ParseAbsolute(absl::string_view text, absl::Time now) {
  const std::optional<absl::Weekday> weekday = TakeWeekday(text);
  const Zone zone = TakeZone(text);
  const std::optional<absl::Time> reading = ParseClockReading(text, DayOf(now, zone));
  if (!reading) return std::nullopt;
  const absl::TimeZone::CivilInfo civil = absl::UTCTimeZone().At(*reading);
  if (weekday && *weekday != absl::GetWeekday(civil.cs)) return std::nullopt;
  return InstantOf(civil.cs, zone) + civil.subsecond;
}

std::optional<absl::Time> Shifted(absl::Time base, int sign, absl::string_view span) {
  const absl::StatusOr<std::chrono::milliseconds> length = ParseDuration(ToStd(span));
  if (!length.ok()) return std::nullopt;
  return base + sign * absl::FromChrono(*length);
}

std::optional<absl::Time> ParseAnyForm(absl::string_view text, absl::Time now) {
  if (text.empty()) return std::nullopt;
  if (text == "now") return now;
  if (absl::ConsumePrefix(&text, "@")) return Shifted(absl::UnixEpoch(), 1, text);
  if (absl::ConsumePrefix(&text, "-") || absl::ConsumeSuffix(&text, " ago"))
    return Shifted(now, -1, text);
  if (absl::ConsumePrefix(&text, "+") || absl::ConsumeSuffix(&text, " left"))
    return Shifted(now, 1, text);
  return ParseAbsolute(text, now);
}

}  // namespace

WallTime WallNow() {
  return std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now());
}

absl::StatusOr<WallTime> ParseTimestamp(std::string_view text) {
  return ParseTimestampAt(text, WallNow());
}

absl::StatusOr<WallTime> ParseTimestampAt(std::string_view text, WallTime now) {
  const std::optional<absl::Time> time =
      ParseAnyForm(absl::StripAsciiWhitespace(ToAbsl(text)),
                   absl::FromUnixMicros(now.time_since_epoch().count()));
  if (time) return WallTime(std::chrono::microseconds(absl::ToUnixMicros(*time)));
  return absl::InvalidArgumentError(absl::StrCat(
      "\"", ToAbsl(text), "\" is not a time, such as yesterday, -2h, 14:30 or 2026-01-31 14:30"));
}

}  // namespace ptyd::cli
