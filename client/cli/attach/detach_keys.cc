#include "client/cli/attach/detach_keys.h"

#include <utility>

namespace ptyd::cli {
namespace {

constexpr std::string_view kDetachPrefix = "\x1d";
// C-] also comes like this once a program such as vim has turned on xterm's or kitty's key reports.
constexpr std::string_view kPrefixSpellings[] = {kDetachPrefix, "\x1b[27;5;93~", "\x1b[93;5u"};
constexpr char kDetachKey = 'd';

bool TakePrefix(std::string_view& keys) {
  for (const std::string_view spelling : kPrefixSpellings) {
    if (!keys.starts_with(spelling)) continue;
    keys.remove_prefix(spelling.size());
    return true;
  }
  return false;
}

}  // namespace

std::string DetachKeys::Filter(std::string_view keys) {
  std::string typed;
  while (!keys.empty()) {
    const bool prefixed = std::exchange(after_prefix_, false);
    detached_ = detached_ || (prefixed && keys.front() == kDetachKey);
    if (detached_) break;
    if (prefixed) typed += kDetachPrefix;
    if (TakePrefix(keys)) {
      after_prefix_ = !prefixed;
    } else {
      typed += keys.front();
      keys.remove_prefix(1);
    }
  }
  return typed;
}

}  // namespace ptyd::cli
