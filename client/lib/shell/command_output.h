#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "client/lib/text/head_and_tail.h"
#include "ptyd/shell.h"
#include "terminal/clean_text.h"

namespace ptyd::client {

// Makes clean text of what lies between a command's marks. It is given every byte from the
// command's cursor on, so that its lines get the session's numbers.
class CommandOutput {
 public:
  CommandOutput(const ShellCommand& command, TerminalSize size, const ExecOptions& options);

  // Bytes that are not the command's.
  void Skip(std::string_view bytes);
  absl::Status Add(std::string_view bytes);
  // `newlines` is the session's count at the gap's end.
  void AddGap(const Gap& gap, uint64_t newlines);
  void Resize(TerminalSize size);

  // Fills in the text. With `whole`, no more will come.
  absl::Status Conclude(bool whole, ExecResult& result);

 private:
  void StartText();
  void OnLine(uint64_t number, std::string_view text);
  absl::Status FlushToSink();

  const ExecOptions& options_;
  TerminalSize size_;
  uint64_t cursor_;
  uint64_t newlines_;
  // The end of the command's output before `since`, which tells how the screen stood there.
  std::string recalled_;
  // Made at the first byte that is wanted.
  std::optional<terminal::CleanText> text_;
  // The session's LFs before the first byte that `text_` had.
  uint64_t newlines_before_text_ = 0;
  std::optional<uint64_t> start_cursor_;
  uint64_t first_line_ = 0;
  uint64_t last_line_ = 0;
  HeadAndTail kept_;
  std::vector<Gap> gaps_;
  std::string for_sink_;
};

}  // namespace ptyd::client
