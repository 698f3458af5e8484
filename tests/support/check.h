#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <utility>

#include "base/clock.h"
#include "base/status.h"

namespace ptyd::test {

// How long a helper waits for something that should happen. It only has to outlast a loaded
// machine.
inline constexpr std::chrono::seconds kPatience{60};

// Fails the running test and leaves it at once, by an exception that GoogleTest reports. Every
// helper fails this way, so that one fault costs one deadline. Tear-down still runs.
[[noreturn]] void Abandon(const std::string& why);

void Must(const absl::Status& status);

template <typename T>
T Must(absl::StatusOr<T> result) {
  Must(result.status());
  return *std::move(result);
}

// Polls, for conditions that no event announces: ASSERT_TRUE(Eventually([&] { return ...; })).
[[nodiscard]] bool Eventually(const std::function<bool()>& condition, Duration limit = kPatience);

// `text` with control bytes escaped and a long middle left out, for failure messages.
std::string Printable(const std::string& text);

}  // namespace ptyd::test
