#pragma once

#include "base/status.h"
#include "client/cli/attach/attached.h"
#include "ptyd/client.h"

// The loop of `ptyctl run --pipe`, which joins this process's standard streams and signals to a
// session with pipes, so that it can stand in a pipeline for the command.
namespace ptyd::cli {

struct PipedRunOptions {
  // We have more to print after the command's output, so our own does not end when that does.
  bool keep_output_open = false;
};

// `stream` must have `manual_ack`. If input is lost, this fails at once, and the command has seen
// no later byte and no end of its input.
absl::StatusOr<AttachEnd> RunPiped(Client& client, Stream& stream, const PipedRunOptions& options);

// Puts /dev/null in the place of a standard stream. That closes it, and keeps its number taken.
absl::Status ReplaceByNull(int stream);

}  // namespace ptyd::cli
