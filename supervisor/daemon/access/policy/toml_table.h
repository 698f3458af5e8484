#pragma once

#include <toml++/toml.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"

namespace ptyd {

// Reads one table of a TOML file into typed values, with errors that name the line and the key.
//
//   TomlTable::ReadDocument(text, "policy.toml", [&](TomlTable& root) {
//     version = root.Number("version", 1, 9).value_or(1);
//   });
//
// A getter gives nothing for a key that is absent or wrong. ReadDocument returns the first error in
// the file, so a reader need not check each step.
class TomlTable {
 public:
  // What is wrong with a string, if anything.
  using Validator = std::optional<std::string> (*)(std::string_view text);
  using Reader = std::function<void(TomlTable&)>;

  // Calls `reader` on the file's root. Any key that no reader asks for is an error.
  static absl::Status ReadDocument(std::string_view text, const std::string& file_name,
                                   const Reader& reader);

  void Table(std::string_view key, const Reader& reader);
  std::optional<bool> Flag(std::string_view key);
  std::optional<uint64_t> Number(std::string_view key, uint64_t min, uint64_t max);
  std::optional<uint64_t> Bytes(std::string_view key, uint64_t min, uint64_t max);
  std::optional<std::chrono::milliseconds> Time(std::string_view key,
                                                std::chrono::milliseconds max);
  std::optional<std::string> Text(std::string_view key, Validator validator);
  std::optional<std::vector<std::string>> List(std::string_view key, Validator validator);
  std::set<uint64_t> Numbers(std::string_view key, uint64_t min, uint64_t max);

  // For a table whose keys the administrator chooses, such as the names of profiles.
  std::vector<std::string> Keys(Validator validator);

  // Records an error at `key`'s line, or at the table's if the key is absent.
  void Reject(std::string_view key, std::string_view cause);

 private:
  TomlTable(const toml::table& table, std::string prefix, std::string& fault)
      : table_(table), prefix_(std::move(prefix)), fault_(fault) {}

  void Read(const Reader& reader);
  const toml::node* Find(std::string_view key);
  std::optional<std::string> Quantity(std::string_view key, std::string_view example);
  std::optional<std::string> TextOf(const toml::node& node, std::string_view key,
                                    Validator validator);
  void RejectAt(const toml::node& node, std::string_view key, std::string_view cause);

  const toml::table& table_;
  std::string prefix_;
  std::string& fault_;
  std::vector<std::string> known_keys_;
};

}  // namespace ptyd
