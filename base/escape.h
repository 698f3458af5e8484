#pragma once

#include <string>
#include <string_view>

namespace ptyd {

// Makes anybody's bytes safe to show to an operator. Each byte of a control, of an invisible or
// reordering character, or of invalid UTF-8 becomes \xNN. All else stays, backslashes included, so
// the result is for reading and cannot be decoded.
std::string EscapeUnreadable(std::string_view text);

}  // namespace ptyd
