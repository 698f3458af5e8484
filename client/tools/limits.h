#pragma once

#include <chrono>
#include <cstddef>

// The limits of the agent tools. docs/agent-tools.md lists them for users.
namespace ptyd::tools {

inline constexpr size_t kDefaultMaxSessions = 16;
inline constexpr size_t kDefaultMaxSessionsPerOwner = 5;

inline constexpr char kDefaultShellName[] = "shell";

inline constexpr size_t kMaxIdBytes = 256;
inline constexpr size_t kMaxProgramBytes = 4096;
inline constexpr size_t kMaxWorkdirBytes = 4096;
// These three hold for arguments, variables and keys alike.
inline constexpr size_t kMaxListItems = 128;
inline constexpr size_t kMaxListItemBytes = 16'384;
inline constexpr size_t kMaxListBytes = 65'536;
inline constexpr size_t kMaxInputBytes = 65'536;
inline constexpr size_t kMaxTitleChars = 500;
inline constexpr size_t kMaxDescriptionChars = 2000;
inline constexpr size_t kMaxPatternChars = 500;
inline constexpr size_t kMaxTimeoutSeconds = 3600;

inline constexpr size_t kDefaultReadLines = 500;
inline constexpr size_t kMaxReadLines = 2000;
inline constexpr size_t kMaxLineChars = 2000;
// For the lines of one result. opencode 1.x cuts a result at 51,200 bytes.
inline constexpr size_t kReadBudgetBytes = 44'000;
// Smaller, because the model did not choose these lines. The whole result stays under 8,000.
inline constexpr size_t kWaitBudgetBytes = 6000;
// For a compact page or screen. With some models, Codex cuts a result at 10,000 bytes.
inline constexpr size_t kCompactBudgetBytes = 8000;

inline constexpr std::chrono::milliseconds kSearchTimeout{250};
inline constexpr std::ptrdiff_t kMaxConcurrentSearches = 4;
inline constexpr std::chrono::seconds kWriteStallTimeout{5};
// For each answer of the supervisor, a stop's included. A spawn may wait for a person and polkit.
inline constexpr std::chrono::seconds kAnswerTimeout{27};
inline constexpr std::chrono::minutes kSpawnTimeout{2};
// MCP hosts give up on a call after 60 s.
inline constexpr std::chrono::milliseconds kDefaultWait{30'000};
inline constexpr std::chrono::milliseconds kMaxWait{55'000};
inline constexpr std::chrono::seconds kReconnectTimeout{20};

}  // namespace ptyd::tools
