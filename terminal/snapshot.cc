#include "terminal/snapshot.h"

#include <charconv>

namespace ptyd::terminal {
namespace {

// The one list of the fields that occur once, for both directions.
template <typename Snapshot, typename Visit>
void ForEachField(Snapshot& snapshot, Visit visit) {
  visit('w', snapshot.cols);
  visit('h', snapshot.rows);
  visit('y', snapshot.cursor_row);
  visit('x', snapshot.cursor_col);
  visit('a', snapshot.approximate);
  visit('t', snapshot.title);
  visit('m', snapshot.modes);
  visit('r', snapshot.redraw);
}
constexpr char kLineField = 'l';

void AppendField(char tag, std::string_view value, std::string& out) {
  out.append(1, tag).append(std::to_string(value.size())).append(1, ':').append(value);
}
void AppendField(char tag, uint32_t value, std::string& out) {
  AppendField(tag, std::to_string(value), out);
}

void ParseField(std::string_view value, std::string& field) { field = value; }
void ParseField(std::string_view value, bool& field) { field = value == "1"; }
void ParseField(std::string_view value, uint32_t& field) {
  std::from_chars(value.data(), value.data() + value.size(), field);
}

std::optional<std::string_view> TakeValue(std::string_view& payload) {
  size_t size = 0;
  const char* end = std::from_chars(payload.data(), payload.data() + payload.size(), size).ptr;
  payload.remove_prefix(end - payload.data());
  if (!payload.starts_with(':') || size >= payload.size()) return std::nullopt;
  const std::string_view value = payload.substr(1, size);
  payload.remove_prefix(1 + size);
  return value;
}

}  // namespace

std::string EncodeSnapshot(const ScreenSnapshot& snapshot) {
  std::string out;
  ForEachField(snapshot, [&out](char tag, const auto& field) { AppendField(tag, field, out); });
  for (const std::string& line : snapshot.lines) AppendField(kLineField, line, out);
  return out;
}

std::optional<ScreenSnapshot> DecodeSnapshot(std::string_view payload) {
  ScreenSnapshot snapshot;
  while (!payload.empty()) {
    const char found = payload.front();
    payload.remove_prefix(1);
    const std::optional<std::string_view> value = TakeValue(payload);
    if (!value) return std::nullopt;
    if (found == kLineField) snapshot.lines.emplace_back(*value);
    ForEachField(snapshot, [found, text = *value](char tag, auto& field) {
      if (tag == found) ParseField(text, field);
    });
  }
  if (snapshot.cols == 0 || snapshot.rows == 0) return std::nullopt;
  return snapshot;
}

}  // namespace ptyd::terminal
