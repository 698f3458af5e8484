#pragma once

#include <optional>
#include <string_view>

#include "base/status.h"
#include "client/lib/shell/command_output.h"
#include "client/lib/shell/marks.h"
#include "ptyd/shell.h"

namespace ptyd::client {

// Follows a command that has been sent to a shell until there is something to report, and tells the
// daemon of its end.
//
//   before its start mark --the mark, or a gap--> in its output --its end mark--> finished
//
// In either state the session can end, or the shell can be found at a prompt.
class CommandFollower {
 public:
  // `stream` has activity, and its next byte is the one at the command's cursor.
  CommandFollower(Client& client, Stream& stream, ShellCommand command, CommandKey key,
                  const ExecOptions& options);

  absl::StatusOr<ExecResult> Run();

  // After kUnmarked: it is certain that the shell never began the command.
  bool never_began() const { return never_began_; }

 private:
  using Reason = ExecResult::Reason;

  absl::StatusOr<std::optional<Reason>> Step();
  absl::StatusOr<std::optional<Reason>> OnOutput(std::string_view bytes);
  absl::Status OnGap(const Gap& gap);
  absl::StatusOr<std::optional<Reason>> OnActivity(const Activity& activity);
  absl::StatusOr<ExecResult> Conclude(Reason reason);
  void BeginOutput();

  Client& client_;
  Stream& stream_;
  const ShellCommand command_;
  const CommandKey key_;
  const ExecOptions& options_;
  // All output up to here is looked at, whatever the deadline.
  const uint64_t kept_end_;
  // So is the start mark, which comes at once, if it comes by this time.
  const Deadline begin_by_;
  bool began_ = false;
  bool never_began_ = false;
  // While a program in raw mode waits: when it will have been quiet for long enough.
  Deadline asking_at_ = kNoDeadline;
  MarkSearch search_;
  CommandOutput output_;
  std::optional<EndMark> end_;
};

}  // namespace ptyd::client
