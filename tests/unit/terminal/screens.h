#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "terminal/screen_model.h"

// For the tests of the screen.
namespace ptyd::terminal {

using Rows = std::vector<std::string>;

inline ScreenSnapshot Look(ScreenModel& model, Detail detail = Detail::kText,
                           size_t max_bytes = size_t{3} << 20) {
  return DecodeSnapshot(model.Snapshot({detail}, max_bytes)).value_or(ScreenSnapshot());
}

// What a viewer gets when it joins.
inline std::string RedrawFor(ScreenModel& model) {
  const ScreenSnapshot snapshot = Look(model, Detail::kRedraw);
  return RedrawWithScrollback(snapshot, snapshot.rows);
}

}  // namespace ptyd::terminal
