#pragma once

#include <optional>

#include "base/status.h"
#include "client/command_line/command.h"
#include "ptyd/client.h"
#include "ptyd/screen.h"

namespace ptyd::cli {

struct AttachOptions {
  // Standard input is data, for a session that was spawned with `piped_input`. Otherwise it is a
  // terminal, which is made raw and can detach.
  bool piped_input = false;
  // The session takes our terminal's size whenever that changes.
  bool follow_size = false;
  // SIGINT and SIGQUIT go to the session's foreground job, instead of ending the attachment.
  bool forward_interrupts = false;
  // No key is passed on.
  bool read_only = false;
  // For joining a session midway: shown first. A gap is then mended by another redraw.
  std::optional<Redraw> redraw;
};

struct AttachEnd {
  enum class Cause { kExited, kDetached, kSignal };

  Cause cause = Cause::kExited;
  // With kSignal, the one to die by: SIGPIPE if nobody reads our output. With kExited, the last
  // that was forwarded, or 0.
  int signal = 0;
  // Keys or output were lost, or may have been. That was said on standard error.
  bool incomplete = false;

  // What to exit with in place of `status`: never 0 after a loss.
  int ExitStatus(int status) const { return status == 0 && incomplete ? kExitFailure : status; }
};

// Joins standard input and output to `stream`, which must have `manual_ack`: output is acknowledged
// only once it is written. The terminal is restored on every way out. If piped input is lost, it
// fails at once, and the command has seen no later byte and no EOF.
absl::StatusOr<AttachEnd> RunAttached(Client& client, Stream& stream, const AttachOptions& options);

}  // namespace ptyd::cli
