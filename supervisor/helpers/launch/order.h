#pragma once

#include <array>
#include <optional>
#include <string>

#include "base/unique_fd.h"
#include "supervisor/ipc/launch_messages.h"
#include "supervisor/ipc/launch_record.h"

// The first steps of ptyd-launch and of ptyd-keeper, which are started in the same way. A step that
// fails ends the program, as report.h describes.
namespace ptyd {

struct ReceivedOrder {
  // Without kReportFd, to which failures go from now on.
  std::array<UniqueFd, kLaunchFdCount> fds;
  LaunchRecord record;
  // What standard output was at the start.
  UniqueFd first_output;
  // The standard streams are pipes, and there is no terminal.
  bool pipes = false;
};

// Takes the order from standard input, resets all signals, and makes the terminal or the pipes the
// three standard streams. Every other descriptor is close-on-exec.
ReceivedOrder ReceiveOrder();

// All later checks are of the directory that was entered, so a change to its path gains nothing.
void EnterDirectory(const LaunchRecord& record);

// The real path of the directory that was entered, if `rules` allow it.
std::string AdmitDirectory(const LaunchRecord& record, const LaunchRules& rules);

// Unset if it cannot be examined.
std::optional<LaunchRecord::Identity> IdentityOf(const std::string& path);

}  // namespace ptyd
