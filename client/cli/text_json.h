#pragma once

#include "base/status.h"
#include "ptyd/screen.h"
#include "ptyd/text.h"

// What --json prints for `read`, `wait` and `screen`.
namespace ptyd::cli {

absl::Status PrintTextJson(const Text& text);
absl::Status PrintWaitJson(const WaitResult& result);
absl::Status PrintScreenJson(const Screen& screen);

}  // namespace ptyd::cli
