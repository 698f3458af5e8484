#include "client/web/bodies.h"

#include <cmath>

#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/web/failure.h"
#include "proto/limits.h"

namespace ptyd::web {
namespace {

constexpr size_t kMaxQuotedBytes = 80;

// A value in a body, and the way to it.
class Field {
 public:
  explicit Field(const nlohmann::json* value, std::string path = "")
      : value_(value), path_(std::move(path)) {}

  bool missing() const { return value_ == nullptr; }
  const nlohmann::json& value() const { return *value_; }

  Field Member(const std::string& key) const {
    const auto found = value_->find(key);
    return Field(found == value_->end() ? nullptr : &*found,
                 absl::StrCat(path_, "[\"", key, "\"]"));
  }

  Field Element(size_t index) const {
    return Field(&(*value_)[index], absl::StrCat(path_, "[", index, "]"));
  }

  absl::Status Fault(absl::string_view what) const {
    return BadRequest(kInBody, absl::StrCat(what, path_.empty() ? "" : "\n  at ", path_));
  }

  absl::Status Expected(absl::string_view what) const {
    // Printing a nested value would recurse as deep as the client likes.
    const bool nested = value_->is_structured() && !value_->empty();
    const std::string got = nested ? value_->type_name() : value_->dump();
    return Fault(absl::StrCat("Expected ", what, ", got ", got.substr(0, kMaxQuotedBytes)));
  }

 private:
  const nlohmann::json* value_;
  std::string path_;
};

absl::StatusOr<nlohmann::json> ParseObject(std::string_view text) try {
  nlohmann::json value = nlohmann::json::parse(text.empty() ? "{}" : text);
  if (!value.is_object()) return Field(&value).Expected("object");
  return value;
} catch (const nlohmann::json::exception& error) {
  // The library puts "[its own code] " before the place and the cause, and the input after them.
  std::string_view cause = error.what();
  cause.remove_prefix(cause.find(' ') + 1);
  cause = cause.substr(0, cause.find("; last read"));
  return BadRequest(kInBody, absl::StrCat("Malformed JSON: ", ToAbsl(cause)));
}

absl::StatusOr<std::string> StringIn(const Field& field) {
  if (field.missing()) return "";
  if (!field.value().is_string()) return field.Expected("string");
  return field.value().get<std::string>();
}

absl::StatusOr<bool> BooleanIn(const Field& field) {
  if (field.missing()) return field.Fault("Missing key");
  if (!field.value().is_boolean()) return field.Expected("boolean");
  return field.value().get<bool>();
}

absl::StatusOr<std::vector<std::string>> StringsIn(const Field& field) {
  std::vector<std::string> strings;
  if (field.missing()) return strings;
  if (!field.value().is_array()) return field.Expected("array");
  for (size_t i = 0; i < field.value().size(); ++i) {
    PTYD_ASSIGN_OR_RETURN(strings.emplace_back(), StringIn(field.Element(i)));
  }
  return strings;
}

absl::StatusOr<std::vector<std::string>> EnvironmentIn(const Field& field) {
  std::vector<std::string> env;
  if (field.missing()) return env;
  if (!field.value().is_object()) return field.Expected("object");
  for (const auto& entry : field.value().items()) {
    const Field variable = field.Member(entry.key());
    if (entry.key().empty() || absl::StrContains(entry.key(), '=')) {
      return variable.Fault("Expected a variable's name, which is not empty and has no \"=\"");
    }
    PTYD_ASSIGN_OR_RETURN(const std::string value, StringIn(variable));
    env.push_back(absl::StrCat(entry.key(), "=", value));
  }
  return env;
}

absl::StatusOr<uint32_t> DimensionIn(const Field& field, uint32_t limit) {
  if (field.missing()) return field.Fault("Missing key");
  if (!field.value().is_number()) return field.Expected("number");
  const auto number = field.value().get<double>();
  if (number != std::floor(number)) return field.Expected("an integer");
  if (number < 1) return field.Expected("a value greater than 0");
  if (number > limit) return field.Expected(absl::StrCat("a value of at most ", limit));
  return static_cast<uint32_t>(number);
}

absl::StatusOr<std::optional<TerminalSize>> SizeIn(const Field& field) {
  if (field.missing()) return std::nullopt;
  if (!field.value().is_object()) return field.Expected("object");
  TerminalSize size;
  PTYD_ASSIGN_OR_RETURN(size.rows, DimensionIn(field.Member("rows"), kMaxRows));
  PTYD_ASSIGN_OR_RETURN(size.cols, DimensionIn(field.Member("cols"), kMaxCols));
  return size;
}

absl::StatusOr<std::optional<uint64_t>> CursorIn(const Field& field) {
  if (field.missing()) return std::nullopt;
  if (!field.value().is_number_unsigned()) return field.Expected("a cursor");
  return field.value().get<uint64_t>();
}

}  // namespace

absl::StatusOr<CreateBody> ParseCreateBody(std::string_view json) {
  PTYD_ASSIGN_OR_RETURN(const nlohmann::json object, ParseObject(json));
  const Field root(&object);
  CreateBody body;
  PTYD_ASSIGN_OR_RETURN(body.command, StringIn(root.Member("command")));
  PTYD_ASSIGN_OR_RETURN(body.args, StringsIn(root.Member("args")));
  PTYD_ASSIGN_OR_RETURN(body.cwd, StringIn(root.Member("cwd")));
  PTYD_ASSIGN_OR_RETURN(body.title, StringIn(root.Member("title")));
  PTYD_ASSIGN_OR_RETURN(body.env, EnvironmentIn(root.Member("env")));
  return body;
}

absl::StatusOr<UpdateBody> ParseUpdateBody(std::string_view json) {
  PTYD_ASSIGN_OR_RETURN(const nlohmann::json object, ParseObject(json));
  UpdateBody body;
  PTYD_ASSIGN_OR_RETURN(body.title, StringIn(Field(&object).Member("title")));
  PTYD_ASSIGN_OR_RETURN(body.size, SizeIn(Field(&object).Member("size")));
  return body;
}

absl::StatusOr<ShellBody> ParseShellBody(std::string_view json) {
  PTYD_ASSIGN_OR_RETURN(const nlohmann::json object, ParseObject(json));
  ShellBody body;
  PTYD_ASSIGN_OR_RETURN(body.name, StringIn(Field(&object).Member("name")));
  return body;
}

absl::StatusOr<AnswerBody> ParseAnswerBody(std::string_view json) {
  PTYD_ASSIGN_OR_RETURN(const nlohmann::json object, ParseObject(json));
  const Field root(&object);
  AnswerBody body;
  PTYD_ASSIGN_OR_RETURN(body.sandbox, StringIn(root.Member("sandbox")));
  PTYD_ASSIGN_OR_RETURN(body.host, StringIn(root.Member("host")));
  PTYD_ASSIGN_OR_RETURN(body.allow, BooleanIn(root.Member("allow")));
  return body;
}

absl::StatusOr<PageControl> ParsePageControl(std::string_view json) {
  PTYD_ASSIGN_OR_RETURN(const nlohmann::json object, ParseObject(json));
  PageControl control;
  PTYD_ASSIGN_OR_RETURN(control.ack, CursorIn(Field(&object).Member("ack")));
  PTYD_ASSIGN_OR_RETURN(control.size, SizeIn(Field(&object).Member("size")));
  return control;
}

}  // namespace ptyd::web
