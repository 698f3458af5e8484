#pragma once

#include "base/status.h"
#include "client/command_line/command.h"
#include "ptyd/client.h"
#include "ptyd/viewer.h"

// The loop of `ptyctl attach` and `ptyctl run`, which joins this process's standard streams and
// signals to a session. The library's Viewer decides what to show; this does the reading and the
// writing, and stays responsive to keys and signals while its output is stalled.
namespace ptyd::cli {

struct AttachOptions {
  // Standard input is data, for a session that was spawned with `piped_input`. Otherwise it is a
  // terminal, which is made raw and can detach.
  bool piped_input = false;
  // The viewer is told our terminal's size whenever that changes.
  bool follow_size = false;
  // SIGINT and SIGQUIT go to the session's foreground job, instead of ending the attachment.
  bool forward_interrupts = false;
  // No key is passed on.
  bool read_only = false;
  // The command is ours from its start, so if it ends by itself it leaves the terminal as it meant
  // to. Otherwise the terminal is always restored.
  bool from_start = false;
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

// Joins standard input and output to `viewer`, which must have `manual_ack`: output is acknowledged
// only once it is written. The terminal is restored on every way out. If piped input is lost, it
// fails at once, and the command has seen no later byte and no EOF.
absl::StatusOr<AttachEnd> RunAttached(Client& client, Viewer& viewer, const AttachOptions& options);

}  // namespace ptyd::cli
