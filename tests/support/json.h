#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

namespace ptyd::test {

// A read-only JSON value that spares tests the JSON library's header:
//   EXPECT_EQ(session["state"], "exited");  EXPECT_EQ(session["exitCode"], nullptr);
// A missing member or a wrong type fails the test.
class Json {
 public:
  static Json Parse(const std::string& text);

  // NOLINTBEGIN(google-explicit-constructor): these let a value be compared with a literal.
  Json(std::nullptr_t);
  Json(bool value);
  Json(int value) : Json(int64_t{value}) {}
  Json(unsigned value) : Json(int64_t{value}) {}
  Json(uint64_t value) : Json(static_cast<int64_t>(value)) {}
  Json(int64_t value);
  Json(const char* value) : Json(std::string(value)) {}
  Json(const std::string& value);
  // NOLINTEND(google-explicit-constructor)

  Json operator[](const std::string& key) const;
  Json operator[](int index) const;
  bool has(const std::string& key) const;
  size_t size() const;
  // An array's elements, or an object's values.
  std::vector<Json> items() const;

  std::string text() const;
  int64_t number() const;
  std::string Dump() const;

  bool operator==(const Json& other) const;

 private:
  explicit Json(std::shared_ptr<const nlohmann::json> value) : value_(std::move(value)) {}
  Json Part(const nlohmann::json& part) const;

  std::shared_ptr<const nlohmann::json> value_;
};

std::ostream& operator<<(std::ostream& stream, const Json& json);

}  // namespace ptyd::test
