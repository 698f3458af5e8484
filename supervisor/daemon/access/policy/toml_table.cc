#include "supervisor/daemon/access/policy/toml_table.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/units.h"

namespace ptyd {

absl::Status TomlTable::ReadDocument(std::string_view text, const std::string& file_name,
                                     const Reader& reader) {
  std::string fault;
  try {
    const toml::table root = toml::parse(text);
    TomlTable(root, "", fault).Read(reader);
  } catch (const toml::parse_error& error) {
    fault = absl::StrCat(error.source().begin.line, ": ", ToAbsl(error.description()));
  }
  if (fault.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(file_name, ":", fault));
}

void TomlTable::Read(const Reader& reader) {
  const bool clean_so_far = fault_.empty();
  reader(*this);
  for (const auto& [key, node] : table_) {
    if (std::ranges::count(known_keys_, key.str()) > 0) continue;
    // A misspelt key is the likely cause of whatever else is wrong in this table.
    if (clean_so_far) fault_.clear();
    RejectAt(node, key.str(), "unknown key; expected " + absl::StrJoin(known_keys_, ", "));
    return;
  }
}

const toml::node* TomlTable::Find(std::string_view key) {
  known_keys_.emplace_back(key);
  return table_.get(key);
}

void TomlTable::Reject(std::string_view key, std::string_view cause) {
  const toml::node* node = table_.get(key);
  RejectAt(node != nullptr ? *node : table_, key, cause);
}

void TomlTable::RejectAt(const toml::node& node, std::string_view key, std::string_view cause) {
  if (!fault_.empty()) return;
  const auto line = std::max<toml::source_index>(node.source().begin.line, 1);
  fault_ = absl::StrCat(line, ": ", prefix_, ToAbsl(key), ": ", ToAbsl(cause));
}

void TomlTable::Table(std::string_view key, const Reader& reader) {
  const toml::node* node = Find(key);
  if (node == nullptr) return;
  if (const toml::table* table = node->as_table()) {
    TomlTable(*table, absl::StrCat(prefix_, ToAbsl(key), "."), fault_).Read(reader);
  } else {
    Reject(key, "must be a table");
  }
}

std::optional<bool> TomlTable::Flag(std::string_view key) {
  const toml::node* node = Find(key);
  if (node == nullptr) return std::nullopt;
  if (!node->is_boolean()) Reject(key, "must be true or false, without quotes");
  return node->value_exact<bool>();
}

std::optional<uint64_t> TomlTable::Number(std::string_view key, uint64_t min, uint64_t max) {
  const toml::node* node = Find(key);
  if (node == nullptr) return std::nullopt;
  const int64_t number = node->value_exact<int64_t>().value_or(-1);
  const auto value = static_cast<uint64_t>(number);
  if (number >= 0 && value >= min && value <= max) return value;
  Reject(key, absl::StrCat("must be a whole number from ", min, " to ", max, ", without quotes"));
  return std::nullopt;
}

// A bare number is bytes or seconds, as on the command line.
std::optional<std::string> TomlTable::Quantity(std::string_view key, std::string_view example) {
  const toml::node* node = Find(key);
  if (node == nullptr) return std::nullopt;
  if (const auto number = node->value_exact<int64_t>()) return absl::StrCat(*number);
  if (!node->is_string()) Reject(key, absl::StrCat("must be a string such as ", ToAbsl(example)));
  return node->value_exact<std::string>();
}

std::optional<uint64_t> TomlTable::Bytes(std::string_view key, uint64_t min, uint64_t max) {
  const std::optional<std::string> text = Quantity(key, "\"512M\"");
  if (!text) return std::nullopt;
  const absl::StatusOr<uint64_t> bytes = ParseBytes(*text);
  if (bytes.ok() && *bytes >= min && *bytes <= max) return *bytes;
  Reject(key, bytes.ok() ? "must be from " + FormatBytes(min) + " to " + FormatBytes(max)
                         : std::string(bytes.status().message()));
  return std::nullopt;
}

std::optional<std::chrono::milliseconds> TomlTable::Time(std::string_view key,
                                                         std::chrono::milliseconds max) {
  const std::optional<std::string> text = Quantity(key, "\"30min\"");
  if (!text) return std::nullopt;
  const absl::StatusOr<std::chrono::milliseconds> time = ParseDuration(*text);
  if (time.ok() && *time >= std::chrono::seconds(1) && *time <= max) return *time;
  Reject(key, time.ok() ? "must be from 1s to " + FormatDuration(max)
                        : std::string(time.status().message()));
  return std::nullopt;
}

std::optional<std::string> TomlTable::TextOf(const toml::node& node, std::string_view key,
                                             Validator validator) {
  std::optional<std::string> text = node.value_exact<std::string>();
  if (!text || text->find('\0') != std::string::npos) {
    RejectAt(node, key, text ? "must not hold a NUL" : "expected a string in quotes");
    return std::nullopt;
  }
  const std::optional<std::string> fault = validator != nullptr ? validator(*text) : std::nullopt;
  if (!fault) return text;
  RejectAt(node, key, absl::StrCat("\"", *text, "\" ", *fault));
  return std::nullopt;
}

std::optional<std::string> TomlTable::Text(std::string_view key, Validator validator) {
  const toml::node* node = Find(key);
  return node != nullptr ? TextOf(*node, key, validator) : std::nullopt;
}

std::optional<std::vector<std::string>> TomlTable::List(std::string_view key, Validator validator) {
  const toml::node* node = Find(key);
  if (node == nullptr) return std::nullopt;
  if (!node->is_array()) {
    Reject(key, R"(must be a list, such as ["one", "two"])");
    return std::nullopt;
  }
  std::vector<std::string> texts;
  for (const toml::node& element : *node->as_array()) {
    if (auto text = TextOf(element, key, validator)) texts.push_back(*std::move(text));
  }
  return texts;
}

std::set<uint64_t> TomlTable::Numbers(std::string_view key, uint64_t min, uint64_t max) {
  const toml::node* node = Find(key);
  if (node == nullptr) return {};
  const std::string rule =
      absl::StrCat("must be a list of whole numbers from ", min, " to ", max, ", without quotes");
  if (!node->is_array()) {
    Reject(key, rule);
    return {};
  }
  std::set<uint64_t> numbers;
  for (const toml::node& element : *node->as_array()) {
    const auto value = static_cast<uint64_t>(element.value_exact<int64_t>().value_or(-1));
    if (value < min || value > max) RejectAt(element, key, rule);
    numbers.insert(value);
  }
  return numbers;
}

std::vector<std::string> TomlTable::Keys(Validator validator) {
  std::vector<std::string> keys;
  for (const auto& [key, node] : table_) {
    if (const auto fault = validator(key.str())) RejectAt(node, key.str(), *fault);
    keys.emplace_back(key.str());
  }
  return keys;
}

}  // namespace ptyd
