#include "client/tools/schema.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/tools/errors.h"
#include "client/tools/excerpt.h"
#include "client/tools/limits.h"

namespace ptyd::tools {
namespace {

using Type = Field::Type;

// Of a name that a model made up, when an error quotes it.
constexpr size_t kMaxQuotedNameChars = 64;
// Gemini CLI adds this to every tool for its own use, and passes it on.
constexpr char kHostsParameter[] = "wait_for_previous";

Json SchemaOfType(const Field& field) {  // NOLINT(misc-no-recursion): as deep as our own tables
  const Json string = {{"type", "string"}};
  switch (field.type) {
    case Type::kBoolean:
      return {{"type", "boolean"}};
    case Type::kInteger:
      return {{"type", "integer"}};
    case Type::kList:
      return {{"type", "array"}, {"items", string}};
    case Type::kMap:
      return {{"type", "object"}, {"additionalProperties", string}};
    case Type::kObject:
      return SchemaOf({field.fields, field.field_count});
    case Type::kData:
    case Type::kBytes:
    case Type::kText:
      break;
  }
  return {{"type", "string"}};
}

absl::Status CheckSize(const std::string& name, size_t size, size_t limit, const char* unit) {
  if (size <= limit) return absl::OkStatus();
  return BadParameter(absl::StrCat(name, " has ", size, " ", unit, ", over the limit of ", limit));
}

absl::Status CheckString(const std::string& name, const Json& value, Type type, size_t limit) {
  if (!value.is_string()) return BadParameter(name + " must be a string");
  if (type == Type::kData) return absl::OkStatus();
  const auto& text = value.get_ref<const std::string&>();
  if (text.find('\0') != std::string::npos) return BadParameter(name + " must not contain NUL");
  return type == Type::kBytes ? CheckSize(name, text.size(), limit, "bytes")
                              : CheckSize(name, CountCharacters(text), limit, "characters");
}

absl::Status CheckInteger(const std::string& name, const Json& value, const Field& field) {
  const double number = value.is_number() ? value.get<double>() : -1;
  if (number == std::floor(number) && number >= static_cast<double>(field.min) &&
      number <= static_cast<double>(field.max)) {
    return absl::OkStatus();
  }
  return BadParameter(
      absl::StrCat(name, " must be an integer from ", field.min, " to the limit of ", field.max));
}

absl::Status CheckItems(const std::string& name, const Json& items) {
  PTYD_RETURN_IF_ERROR(CheckSize(name, items.size(), kMaxListItems, "items"));
  size_t bytes = 0;
  for (const auto& [key, item] : items.items()) {
    const std::string item_name = absl::StrCat(name, "[", Clip(key, kMaxQuotedNameChars), "]");
    PTYD_RETURN_IF_ERROR(CheckString(item_name, item, Type::kBytes, kMaxListItemBytes));
    bytes += item.get_ref<const std::string&>().size() + (items.is_object() ? key.size() : 0);
  }
  return CheckSize(name, bytes, kMaxListBytes, "bytes in all");
}

absl::Status CheckNames(const std::string& prefix, const Json& object,
                        std::span<const Field> fields) {
  for (const auto& member : object.items()) {
    const auto is_it = [&](const Field& field) { return member.key() == field.name; };
    if (std::ranges::any_of(fields, is_it) || member.key() == kHostsParameter) continue;
    const auto name_of = [](std::string* out, const Field& field) { *out += field.name; };
    return BadParameter(absl::StrCat(
        prefix, Clip(member.key(), kMaxQuotedNameChars), " is not a parameter; there are ",
        fields.empty() ? "none" : absl::StrJoin(fields, ", ", name_of)));
  }
  return absl::OkStatus();
}

absl::Status CheckObject(const std::string& prefix, const Json& object,
                         std::span<const Field> fields);

// NOLINTNEXTLINE(misc-no-recursion): as deep as our own tables
absl::Status CheckValue(const std::string& name, const Json& value, const Field& field) {
  switch (field.type) {
    case Type::kBoolean:
      return value.is_boolean() ? absl::OkStatus() : BadParameter(name + " must be true or false");
    case Type::kInteger:
      return CheckInteger(name, value, field);
    case Type::kList:
      if (!value.is_array()) return BadParameter(name + " must be an array of strings");
      return CheckItems(name, value);
    case Type::kMap:
      if (!value.is_object()) return BadParameter(name + " must be an object of strings");
      return CheckItems(name, value);
    case Type::kObject:
      if (!value.is_object()) return BadParameter(name + " must be an object");
      return CheckObject(name + ".", value, {field.fields, field.field_count});
    case Type::kData:
    case Type::kBytes:
    case Type::kText:
      break;
  }
  if (field.min > 0 && value.is_string() && value.get_ref<const std::string&>().empty()) {
    return BadParameter(name + " must not be empty");
  }
  return CheckString(name, value, field.type, field.max);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as our own tables
absl::Status CheckObject(const std::string& prefix, const Json& object,
                         std::span<const Field> fields) {
  PTYD_RETURN_IF_ERROR(CheckNames(prefix, object, fields));
  for (const Field& field : fields) {
    const Json& value = Member(object, field.name);
    if (!value.is_null()) {
      PTYD_RETURN_IF_ERROR(CheckValue(prefix + field.name, value, field));
    } else if (field.required && field.type != Type::kData) {
      // No data is as good as empty data: a write may be keys alone.
      return BadParameter(prefix + field.name + " is required");
    }
  }
  return absl::OkStatus();
}

}  // namespace

Json SchemaOf(std::span<const Field> fields) {  // NOLINT(misc-no-recursion)
  Json schema = {{"type", "object"}, {"properties", Json::object()}};
  for (const Field& field : fields) {
    if (!field.listed) continue;
    Json property = SchemaOfType(field);
    if (*field.description != '\0') property["description"] = field.description;
    schema["properties"][field.name] = std::move(property);
    if (field.required) schema["required"].push_back(field.name);
  }
  return schema;
}

absl::Status Validate(const Json& object, std::span<const Field> fields) {
  if (!object.is_object() && !object.is_null()) {
    return BadParameter("The parameters must be an object");
  }
  return CheckObject("", object, fields);
}

}  // namespace ptyd::tools
