#pragma once

#include <nlohmann/json.hpp>

#include "client/json/session.h"

namespace ptyd::tools {

using json::Json;
using json::JsonText;

// Null if `object` is not one, or has no such member.
inline const Json& Member(const Json& object, const char* name) {
  static const Json kNull;
  const auto found = object.find(name);
  return found == object.end() ? kNull : *found;
}

}  // namespace ptyd::tools
