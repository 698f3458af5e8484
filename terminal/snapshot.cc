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
  visit('o', snapshot.last_line_is_open);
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

std::string EncodeRequest(const ScreenRequest& request) {
  const bool limited = request.scrollback_lines != ScreenRequest().scrollback_lines;
  return static_cast<char>(request.detail) +
         (limited ? std::to_string(request.scrollback_lines) : "");
}

ScreenRequest DecodeRequest(std::string_view query) {
  if (query.empty()) return {};
  ScreenRequest request = {Detail{query.front()}};
  ParseField(query.substr(1), request.scrollback_lines);
  return request;
}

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

std::string RedrawWithScrollback(const ScreenSnapshot& snapshot, uint32_t rows) {
  // Not a clear at the first column, which some terminals take as a reason to save the screen.
  std::string bytes = "\x1b[0m\r \x1b[J\r\x1b[K";
  for (const std::string& line : snapshot.lines) {
    const bool open = snapshot.last_line_is_open && &line == &snapshot.lines.back();
    bytes.append(line).append(open ? WrapToNextRow(snapshot.cols) : "\r\n");
  }
  // Wherever the cursor is, this scrolls exactly what is above it off the screen.
  return bytes.append(rows - 1, '\n') + snapshot.redraw;
}

// Wide spaces wrap even from a row that ended one column early, before a wide character. With a
// row's worth of them, so does a terminal that has given some character another width.
std::string WrapToNextRow(uint32_t cols) {
  std::string output = cols == 1 ? " " : "";
  for (uint32_t col = 0; col + 2 <= cols; col += 2) output += "\u3000";
  return output + "\r\x1b[" + std::to_string(cols) + 'X';
}

}  // namespace ptyd::terminal
