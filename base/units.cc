#include "base/units.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace ptyd {
namespace {

struct Unit {
  // All are accepted, and the first is printed.
  std::string_view names[4];
  double factor;
};

constexpr double kMillisPerDay = 86'400'000;

constexpr Unit kTimeUnits[] = {
    {{"y", "year", "years"}, 365.25 * kMillisPerDay},
    {{"month", "months", "M"}, 30.4375 * kMillisPerDay},
    {{"w", "week", "weeks"}, 7 * kMillisPerDay},
    {{"d", "day", "days"}, kMillisPerDay},
    {{"h", "hr", "hour", "hours"}, 3'600'000},
    {{"min", "m", "minute", "minutes"}, 60'000},
    {{"s", "sec", "second", "seconds"}, 1000},
    {{"ms", "msec"}, 1},
    {{"us", "usec"}, 0.001},
};

constexpr Unit kSizeUnits[] = {
    {{"T"}, 0x1p40}, {{"G"}, 0x1p30}, {{"M"}, 0x1p20}, {{"K"}, 0x1p10}, {{"B"}, 1},
};

// Whole numbers up to here are exact, and as milliseconds still fit a count of microseconds.
constexpr double kMaxQuantity = 0x1p53;

std::string_view TakeWhile(std::string_view& text, bool (*matches)(unsigned char)) {
  const auto size = static_cast<size_t>(std::ranges::find_if_not(text, matches) - text.begin());
  const std::string_view taken = text.substr(0, size);
  text.remove_prefix(size);
  return taken;
}

std::optional<double> TakeTerm(std::string_view& text, std::span<const Unit> units, double bare) {
  TakeWhile(text, absl::ascii_isblank);
  const std::string_view digits =
      TakeWhile(text, [](unsigned char c) { return absl::ascii_isdigit(c) || c == '.'; });
  double number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error != std::errc() || end != digits.end()) return std::nullopt;
  TakeWhile(text, absl::ascii_isblank);
  const std::string_view name = TakeWhile(text, absl::ascii_isalpha);
  TakeWhile(text, absl::ascii_isblank);
  if (name.empty()) return number * bare;
  for (const Unit& unit : units) {
    if (std::ranges::count(unit.names, name) > 0) return number * unit.factor;
  }
  return std::nullopt;
}

std::optional<int64_t> SumOfTerms(std::string_view text, std::span<const Unit> units, double bare) {
  double sum = 0;
  do {
    const std::optional<double> term = TakeTerm(text, units, bare);
    if (!term) return std::nullopt;
    sum += *term;
  } while (!text.empty());
  if (sum > kMaxQuantity) return std::nullopt;
  return sum > 0 ? std::max<int64_t>(1, std::llround(sum)) : 0;
}

}  // namespace

absl::StatusOr<std::chrono::milliseconds> ParseDuration(std::string_view text) {
  if (const auto millis = SumOfTerms(text, kTimeUnits, 1000)) {
    return std::chrono::milliseconds(*millis);
  }
  return absl::InvalidArgumentError(
      absl::StrCat("\"", ToAbsl(text), "\" is not a duration, such as 500ms, 30s or 2min"));
}

absl::StatusOr<uint64_t> ParseBytes(std::string_view text) {
  if (const auto bytes = SumOfTerms(text, kSizeUnits, 1)) return static_cast<uint64_t>(*bytes);
  return absl::InvalidArgumentError(
      absl::StrCat("\"", ToAbsl(text), "\" is not a size, such as 64K, 512M or 2G"));
}

std::string FormatDuration(std::chrono::microseconds duration) {
  int64_t rest = std::chrono::duration_cast<std::chrono::milliseconds>(duration).count();
  std::string text;
  for (const Unit& unit : kTimeUnits) {
    const auto factor = static_cast<int64_t>(unit.factor);
    if (factor == 0 || unit.factor > kMillisPerDay) continue;
    const int64_t count = rest / factor;
    rest %= factor;
    if (!text.empty()) {
      return count > 0 ? absl::StrCat(text, " ", count, ToAbsl(unit.names[0])) : text;
    }
    if (count > 0) text = absl::StrCat(count, ToAbsl(unit.names[0]));
  }
  return text.empty() ? "0s" : text;
}

std::string FormatBytes(uint64_t bytes) {
  for (const Unit& unit : kSizeUnits) {
    const double count = static_cast<double>(bytes) / unit.factor;
    if (count < 1) continue;
    return absl::StrFormat("%.*f%s", count == std::floor(count) ? 0 : 1, count, unit.names[0]);
  }
  return "0B";
}

}  // namespace ptyd
