#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

// The protocol's fixed limits. Those that an administrator can change are in the policy file.
namespace ptyd {

inline constexpr size_t kKiB = 1024;
inline constexpr size_t kMiB = 1024 * kKiB;

inline constexpr uint32_t kProtocolVersion = 1;
inline constexpr size_t kMaxFrameBytes = 4 * kMiB;

// Arguments and environment together, each string with its NUL: what exec takes by default.
inline constexpr size_t kMaxCommandBytes = 2 * kMiB;
inline constexpr size_t kMaxPathBytes = 4096;
inline constexpr size_t kMaxNameBytes = 128;
inline constexpr size_t kMaxOwnerBytes = 256;
inline constexpr size_t kMaxTitleBytes = 2048;
inline constexpr size_t kMaxDescriptionBytes = 512;
// How much of a shell command's text the daemon keeps.
inline constexpr size_t kMaxKeptCommandBytes = 2048;
inline constexpr size_t kMaxTokenBytes = 64;
// The name of a viewer's terminal, and of its host.
inline constexpr size_t kMaxPlaceBytes = 64;
inline constexpr size_t kMaxAnnotations = 8;
inline constexpr size_t kMaxAnnotationBytes = 1024;
inline constexpr std::chrono::hours kMaxTimeout{24 * 365 * 10};
inline constexpr std::chrono::hours kMaxLeaseGrace{1};

inline constexpr uint32_t kDefaultCols = 120;
inline constexpr uint32_t kDefaultRows = 40;
inline constexpr uint32_t kMaxCols = 1000;
inline constexpr uint32_t kMaxRows = 1000;
inline constexpr uint32_t kMaxPixels = 65535;

inline constexpr size_t kDefaultRingBytes = 2 * kMiB;
inline constexpr size_t kMaxChunkBytes = 1 * kMiB;
inline constexpr size_t kMaxWriteBytes = 1 * kMiB;
inline constexpr size_t kMaxQueuedInputBytes = 4 * kMiB;
// The longest line that the kernel takes in canonical mode, without its newline.
inline constexpr size_t kMaxCanonicalLineBytes = 4095;

// Requests and streams that one connection may have open.
inline constexpr size_t kMaxOpenRequests = 1024;

// How long a stop waits between SIGTERM and SIGKILL.
inline constexpr std::chrono::seconds kStopGrace{2};
// The same for a sandbox's keeper, which waits for its sessions and then looks at its project.
inline constexpr std::chrono::seconds kKeeperStopGrace{20};
// After a restart of the daemon, a lease's holder has at least this long to reconnect. Clients over
// ssh ask for the same grace.
inline constexpr std::chrono::seconds kReconnectGrace{60};

}  // namespace ptyd
