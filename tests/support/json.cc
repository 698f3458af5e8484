#include "tests/support/json.h"

#include <nlohmann/json.hpp>
#include <ostream>

#include "tests/support/check.h"

namespace ptyd::test {

Json Json::Parse(const std::string& text) {
  auto value = std::make_shared<const nlohmann::json>(
      nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false));
  if (value->is_discarded()) Abandon("not JSON: " + Printable(text));
  return Json(std::move(value));
}

Json::Json(std::nullptr_t) : value_(std::make_shared<const nlohmann::json>()) {}
Json::Json(bool value) : value_(std::make_shared<const nlohmann::json>(value)) {}
Json::Json(int64_t value) : value_(std::make_shared<const nlohmann::json>(value)) {}
Json::Json(const std::string& value) : value_(std::make_shared<const nlohmann::json>(value)) {}

Json Json::Part(const nlohmann::json& part) const {
  return Json(std::shared_ptr<const nlohmann::json>(value_, &part));
}

Json Json::operator[](const std::string& key) const {
  if (!has(key)) Abandon("no member " + key + " in " + Dump());
  return Part(value_->at(key));
}

Json Json::operator[](int index) const {
  if (!value_->is_array() || static_cast<size_t>(index) >= size()) {
    Abandon("no element " + std::to_string(index) + " in " + Dump());
  }
  return Part(value_->at(static_cast<size_t>(index)));
}

bool Json::has(const std::string& key) const { return value_->contains(key); }

size_t Json::size() const { return value_->size(); }

std::vector<Json> Json::items() const {
  std::vector<Json> items;
  for (const nlohmann::json& item : *value_) items.push_back(Part(item));
  return items;
}

std::string Json::text() const {
  if (!value_->is_string()) Abandon("not a string: " + Dump());
  return value_->get<std::string>();
}

int64_t Json::number() const {
  if (!value_->is_number_integer()) Abandon("not an integer: " + Dump());
  return value_->get<int64_t>();
}

std::string Json::Dump() const {
  return value_->dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

bool Json::operator==(const Json& other) const { return *value_ == *other.value_; }

std::ostream& operator<<(std::ostream& stream, const Json& json) { return stream << json.Dump(); }

}  // namespace ptyd::test
