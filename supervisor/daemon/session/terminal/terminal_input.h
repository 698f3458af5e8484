#pragma once

#include <functional>
#include <optional>

#include "supervisor/daemon/session/input_queue.h"
#include "supervisor/daemon/session/terminal/pty.h"

namespace ptyd {

// Hands writes to a terminal.
class TerminalInput final : public InputQueue {
 public:
  // `pty` is null for a session that has ended. Otherwise it must last until Close.
  TerminalInput(Loop& loop, SessionFile& file, const Pty* pty,
                std::function<void(bool)> on_progress);

 private:
  std::optional<absl::StatusOr<wire::Written>> Advance(Input& input) override;
  absl::Status WriteSome(Input& input);
  bool is_open() const { return pty_ != nullptr && !closed(); }

  Loop& loop_;
  WriterTable& writers_;
  const Pty* pty_;
};

}  // namespace ptyd
