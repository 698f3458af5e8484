#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/unique_fd.h"
#include "supervisor/ipc/launch_messages.h"
#include "supervisor/ipc/launch_record.h"

// How a launch ends. Nothing is undone, so a step that fails reports and exits on the spot.
namespace ptyd {

// Whose formats the daemon that ordered this launch uses.
enum class DaemonRelease : uint8_t { kPresent, k0_1 };

// `socket` stays open until the exec.
void ReportTo(UniqueFd socket, DaemonRelease release);
void ReportExecuting();
// For a keeper, which makes no exec: reports the same, and closes the socket.
void ReportReady();

// A trial that gets this far is answered "command not found". Like any launch that ends before its
// exec, it then leaves no session and no history, and evicts nothing.
[[noreturn]] void EndTrial();

// It needs no memory from the heap, so it works under any resource limit.
[[noreturn]] void FailLaunch(LaunchReport::Kind kind, int error, std::string_view what);
[[noreturn]] void DenyLaunch(const LaunchRecord& record, std::string_view key, std::string reason);

// `result`, unless it is a system call's failure.
int Require(long result, std::string_view what);
int RequireForSandbox(long result, std::string_view what, std::string_view path = {});

}  // namespace ptyd
