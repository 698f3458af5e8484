#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "ptyd/requests.h"

// Output for people. Text from a session, a daemon or a host is untrusted, and goes through
// Printable before it reaches a terminal.
namespace ptyd::cli {

// One line of valid UTF-8: control characters and stray bytes become escapes such as \n and \x1b.
std::string Printable(std::string_view text);

// `argv` as it could be typed into a shell, and printable.
std::string PrintableCommand(std::span<const std::string> argv);

// To standard output, unchanged and unbuffered.
absl::Status Print(std::string_view text);

// "ptyctl: <message>" on standard error. Each line of it is made printable.
void Warn(std::string_view message);
void WarnOfGap(const Gap& gap);
// The texts that Warn and WarnOfGap write.
std::string WarningText(std::string_view message);
std::string GapWarningText(const Gap& gap);
// Says nothing unless processes outlived the session.
void WarnOfEscapedProcesses(const SessionInfo& session);

// The exit status for a session that has exited. If the command did not end by itself, which the
// status alone would not show, says so on standard error.
int ReportEnd(const SessionInfo& session);

enum class Color { kNone, kBold, kDim, kRed, kGreen, kYellow };

Color ColorOf(const SessionInfo& session);

// Aligned columns for standard output, coloured only on a terminal, where a last column that is
// too wide is also cut. Cells are made printable.
class Table {
 public:
  struct Cell {
    std::string text;
    Color color = Color::kNone;
  };

  void AddHeader(const std::vector<std::string>& titles);
  void AddRow(std::vector<Cell> cells);
  // By its title in the header. The second drops it only if each of its cells is "-".
  void DropColumn(std::string_view title);
  void DropColumnOfDashes(std::string_view title);
  std::string Render() const;

  // Lets the last column run past the terminal's edge.
  void KeepWhole() { cut_ = false; }
  // Lets no column do so, however narrow the terminal.
  void Clip() { clipped_ = true; }

 private:
  size_t ColumnOf(std::string_view title) const;

  std::vector<std::vector<Cell>> rows_;
  bool cut_ = true;
  bool clipped_ = false;
};

}  // namespace ptyd::cli
