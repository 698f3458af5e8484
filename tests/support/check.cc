#include "tests/support/check.h"

#include <algorithm>
#include <stdexcept>
#include <thread>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace ptyd::test {

void Abandon(const std::string& why) { throw std::runtime_error(why); }

void Must(const absl::Status& status) {
  if (!status.ok()) Abandon(std::string(status.message()));
}

bool Eventually(const std::function<bool()>& condition, Duration limit) {
  constexpr Duration kLongestPause = std::chrono::milliseconds(100);
  const TimePoint deadline = MonotonicNow() + limit;
  Duration pause = std::chrono::milliseconds(1);
  while (!condition()) {
    if (MonotonicNow() > deadline) return false;
    std::this_thread::sleep_for(pause);
    pause = std::min(2 * pause, kLongestPause);
  }
  return true;
}

std::string Printable(const std::string& text) {
  constexpr size_t kEnd = 1000;
  if (text.size() <= 2 * kEnd) return absl::StrCat("\"", absl::CHexEscape(text), "\"");
  return absl::StrCat("\"", absl::CHexEscape(text.substr(0, kEnd)), "\" [", text.size() - 2 * kEnd,
                      " more] \"", absl::CHexEscape(text.substr(text.size() - kEnd)), "\"");
}

}  // namespace ptyd::test
