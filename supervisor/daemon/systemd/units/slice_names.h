#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "supervisor/daemon/session/interfaces/backend.h"

// Where sessions sit in systemd's tree of slices. A slice's name is its path, joined by dashes:
//
//   ptyd.slice / ptyd-u<uid>.slice / ptyd-u<uid>-<hex>.slice / <prefix>-<hex>.service
//
// A profile with limits for all of a user's sessions adds the level ptyd-u<uid>-<profile>.slice.
// Below either, a user who has many sessions has the later ones spread over sixteen parts.
namespace ptyd {

inline constexpr char kSessionSlicePattern[] = "ptyd-u*-*.slice";

std::string SessionSlice(const UnitSpec& spec);
// Unset without shared limits.
std::optional<std::string> SharedSlice(const UnitSpec& spec);

// The 32 hex digits at the end of a session's slice or service; unset for any other unit.
std::optional<std::string> HexOfUnit(std::string_view unit);

}  // namespace ptyd
