// The screen model for tests that are not written in C++. Each line of its input is a command:
//
//   new COLS ROWS    feed HEX    resize COLS ROWS    show
//
// `show` prints a line of JSON with every cell, the cursor, and the redraw that a viewer would get.

#include <cstdio>
#include <iostream>
#include <optional>
#include <string>
#include <string_view>

#include "terminal/screen_model.h"

namespace ptyd::terminal {
namespace {

std::string FromHex(const std::string& hex) {
  std::string bytes;
  for (size_t at = 0; at < hex.size(); at += 2) {
    bytes += static_cast<char>(std::stoi(hex.substr(at, 2), nullptr, 16));
  }
  return bytes;
}

std::string Quoted(std::string_view text) {
  std::string json = "\"";
  for (const unsigned char byte : text) {
    char escaped[8];
    std::snprintf(escaped, sizeof escaped, "\\u%04x", byte);
    json += byte < ' ' || byte == '"' || byte == '\\' ? escaped : std::string(1, byte);
  }
  return json + '"';
}

void ShowRow(const Emulator& emulator, const Row& row) {
  std::cout << R"({"wrapped":)" << (row.wrapped ? "true" : "false") << R"(,"cells":[)";
  for (int col = 0; col < emulator.cols(); ++col) {
    const Cell cell = row.At(col);
    std::string text;
    AppendGlyph(cell.glyph, emulator.strings(), text);
    std::cout << (col == 0 ? "[" : ",[") << Quoted(text) << ',' << Quoted(cell.pen.Sgr()) << ','
              << Quoted(emulator.strings()[cell.pen.link()]) << ']';
  }
  std::cout << "]}";
}

void Show(ScreenModel& model) {
  const ScreenSnapshot snapshot = *DecodeSnapshot(model.Snapshot({Detail::kRedraw}, SIZE_MAX));
  const Emulator& emulator = model.emulator();
  std::cout << R"({"rows":[)";
  for (int row = 0; row < emulator.rows(); ++row) {
    if (row > 0) std::cout << ',';
    ShowRow(emulator, emulator.grid()[row]);
  }
  std::cout << R"(],"cursor":[)" << snapshot.cursor_row << ',' << snapshot.cursor_col
            << R"(],"wrapDue":)" << (emulator.cursor().wrap_due ? "true" : "false")
            << R"(,"redraw":)" << Quoted(RedrawWithScrollback(snapshot, snapshot.rows)) << "}\n";
}

}  // namespace
}  // namespace ptyd::terminal

int main() {
  std::optional<ptyd::terminal::ScreenModel> model;
  std::string hex;
  int cols = 0;
  int rows = 0;
  for (std::string command; std::cin >> command;) {
    if (command == "new" && std::cin >> cols >> rows) model.emplace(cols, rows);
    if (command == "resize" && std::cin >> cols >> rows) model.value().Resize(cols, rows);
    if (command == "feed" && std::cin >> hex)
      model.value().Feed(ptyd::terminal::FromHex(hex), nullptr);
    if (command == "show") ptyd::terminal::Show(model.value());
  }
}
