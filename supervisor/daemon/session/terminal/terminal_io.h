#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "base/status.h"
#include "supervisor/daemon/loop/loop.h"
#include "supervisor/daemon/session/terminal/pty.h"
#include "supervisor/daemon/session/terminal/terminal_input.h"
#include "supervisor/daemon/storage/session_file.h"

namespace ptyd {

// Moves one session's bytes: from its terminal into the ring, and from the input queue to the
// terminal. It reads whether or not anybody is watching, so no reader can hold a command up. The
// exceptions are a lossless lease and a requested recording: it overwrites nothing that they lack.
class TerminalIo {
 public:
  struct Callbacks {
    std::function<void()> on_output;
    std::function<void()> on_input;
  };

  // `pty` is unset for a session that has ended.
  TerminalIo(Loop& loop, SessionFile& file, std::optional<Pty> pty, Callbacks callbacks);

  absl::Status Start();

  // Null once closed.
  const Pty* pty() const { return pty_.get(); }
  // For another thread, which may still be using it when the session ends.
  const std::shared_ptr<const Pty>& shared_pty() const { return pty_; }
  InputQueue& input() { return input_; }
  uint64_t inputs() const { return input_.count(); }

  // Reads what the terminal has now, as far as a lossless lease allows.
  void ReadOutput();
  // To be called when the lease or its acknowledged cursor has changed.
  void UpdateWatch();
  // Reads the last bytes and closes the terminal. No process may be left to write more.
  void DrainAndClose();

 private:
  void OnReady(uint32_t events);
  // How much more may be read before the lease's holder or the disk has to catch up.
  size_t Room() const;
  size_t DrainReserve() const;
  void ReadWithinLease(size_t limit, size_t worth_repeating);
  // Reads up to `limit` bytes, stopping early after a read of less than `worth_repeating`.
  void ReadUpTo(size_t limit, size_t worth_repeating);
  void Announce();
  void PauseWhileHungUp();

  Loop& loop_;
  SessionFile& file_;
  std::shared_ptr<const Pty> pty_;
  Callbacks callbacks_;
  TerminalInput input_;
  // In the ring, but not yet told of by `on_output`.
  size_t unannounced_ = 0;
  std::unique_ptr<Subscription> batch_timer_;
  std::unique_ptr<FdWatch> watch_;
  std::unique_ptr<Subscription> hung_up_pause_;
};

}  // namespace ptyd
