#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/status.h"
#include "client/cli/attach/key_decoder.h"
#include "client/command_line/options.h"
#include "ptyd/waiting.h"

namespace ptyd::cli {

// What a person presses to detach, by the KeyDecoder's names. With no `first`, nothing detaches.
struct DetachKeys {
  std::string first = "\x1d";
  // Empty if the first is enough.
  std::string second = "d";
};

// One or two keys, named as for `ptyctl keys`: "C-] d", "F12" or "none".
absl::StatusOr<DetachKeys> ParseDetachKeys(std::string_view text);

void DeclareDetachKeys(Options& options, std::optional<DetachKeys>& given);
// Those that were given, else those of $PTYD_DETACH_KEY, else C-] d.
absl::StatusOr<DetachKeys> ChooseDetachKeys(const std::optional<DetachKeys>& given);

// Takes the detach keys out of a terminal's input, and leaves every other byte as it is. The first
// of two keys is kept back until the next: twice it is passed on once, and before any other key it
// is itself. Nothing in a bracketed paste counts.
class KeyFilter {
 public:
  struct Keys {
    // For the session. What came after a detach is dropped.
    std::string bytes;
    bool detach = false;
    // Among `bytes` is Ctrl-C, or Ctrl-Z.
    bool interrupt = false;
    bool suspend = false;
    // Some other key came last.
    bool typed_on = false;
  };

  explicit KeyFilter(DetachKeys keys) : keys_(std::move(keys)) {}

  Keys Filter(std::string_view input);

  // When to call Flush, which passes on a sequence whose end has not come, such as a lone ESC.
  Deadline flush_time() const { return flush_time_; }
  Keys Flush();

 private:
  void Take(const InputPiece& piece, Keys& out);

  const DetachKeys keys_;
  KeyDecoder decoder_;
  // Set after the first of two keys: its bytes, and those of the repeats and releases since.
  std::optional<std::string> withheld_;
  Deadline flush_time_ = kNoDeadline;
};

}  // namespace ptyd::cli
