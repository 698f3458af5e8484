#pragma once

#include <cstddef>

// Each prints one Markdown table. docs/performance.md gives their methods.
namespace ptyd::bench {

inline constexpr char kUser[] = "alice";
// A coloured build log, which main writes.
inline constexpr char kLogPath[] = "/tmp/build.log";
inline constexpr size_t kLogBytes = 25'000'000;

// ptyd beside its peers.
void CompareFlood();
void CompareEcho();
void CompareEchoInFlood();
void CompareStart();
void ComparePipe();
void CompareSandboxes();
void CompareExec();

// ptyd at two sizes.
void ScaleSessions();
void HoldMostSessions();
void ScaleOutput();
void ScaleScreen();

// One user at every limit, beside another who types.
void PressAsBadNeighbour();

}  // namespace ptyd::bench
