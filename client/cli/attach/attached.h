#pragma once

#include <string>

#include "base/status.h"
#include "client/cli/attach/detach_keys.h"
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
  // to, and it is suspended whenever we are. Otherwise the viewer is from a redraw, the terminal is
  // always restored, and Ctrl-Z is a key like any other.
  bool from_start = false;
  DetachKeys detach_keys;
};

struct AttachEnd {
  enum class Cause { kExited, kDetached, kSignal };

  Cause cause = Cause::kExited;
  // With kSignal, the one to die by: SIGPIPE if nobody reads our output. With kExited, the last
  // that was forwarded, or 0.
  int signal = 0;
  // Keys or output were lost, or may have been. That was said on standard error.
  bool incomplete = false;
  // With kDetached: what to tell the person.
  std::string farewell;

  // What to exit with in place of `status`: never 0 after a loss.
  int ExitStatus(int status) const { return status == 0 && incomplete ? kExitFailure : status; }
};

// For the stream of a person who types at our terminal: adds where they sit, and how long their
// keys may take to arrive.
WatchOptions ForOwnTerminal(const Client& client, WatchOptions watch);

// Joins standard input and output to `viewer`, which must have `manual_ack`: output is acknowledged
// only once it is written. The terminal is restored on every way out. If piped input is lost, it
// fails at once, and the command has seen no later byte and no EOF.
absl::StatusOr<AttachEnd> RunAttached(Client& client, Viewer& viewer, const AttachOptions& options);

}  // namespace ptyd::cli
