#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "ptyd/client.h"

// Input as a person's terminal would send it, in the modes that the program has set.
namespace ptyd {

// The parts are sent in this order.
struct Typing {
  std::string text;
  // Sends `text` as a paste: line ends become CR, in brackets if the program asked for them.
  bool paste = false;
  // tmux's names: "Enter", "C-c", "Up", "F5", "M-x", or one character. Each is a write of its own.
  // The mouse is "Click@ROW,COL", counted from 1; or DoubleClick, MiddleClick, RightClick, WheelUp
  // or WheelDown.
  std::vector<std::string> keys;
  // A last Enter.
  bool enter = false;
  WriteOptions write;
};

// Nothing is sent if a key is unknown, or is a click that the program cannot take. A program in raw
// mode gets a moment to read the text before a key follows, because many take an Enter that comes
// with text for part of a paste.
absl::StatusOr<Written> Type(Client& client, std::string_view session, const Typing& typing);

// kBadRequest, naming the first key that is unknown.
absl::Status CheckKeys(const std::vector<std::string>& keys);

}  // namespace ptyd
