#pragma once

#include <cstdint>
#include <span>

#include "base/status.h"
#include "client/tools/json.h"

// One table of fields gives both the JSON Schema that a model sees and the checks on what it sends.
namespace ptyd::tools {

// Numbers above this lose digits in JavaScript.
inline constexpr uint64_t kMaxSafeInteger = (uint64_t{1} << 53) - 1;

struct Field {
  enum class Type {
    kBoolean,
    kInteger,
    // Strings: any at all; and those without NUL whose `max` counts bytes or characters.
    kData,
    kBytes,
    kText,
    // Strings without NUL, in an array or by name, within the limits for lists.
    kList,
    kMap,
    kObject,
  };

  const char* name = "";
  Type type = Type::kBoolean;
  const char* description = "";
  bool required = false;
  uint64_t min = 0;
  uint64_t max = kMaxSafeInteger;
  // Of a kObject.
  const Field* fields = nullptr;
  size_t field_count = 0;
  // Otherwise it is taken, but no model is told of it.
  bool listed = true;
};

// It states no bounds. Some hosts would enforce them, in words that help a model less than ours.
Json SchemaOf(std::span<const Field> fields);

// The error names the parameter and its limit. Null counts as absent, as some models send it.
absl::Status Validate(const Json& object, std::span<const Field> fields);

}  // namespace ptyd::tools
