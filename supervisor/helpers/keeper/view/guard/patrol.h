#pragma once

#include <cstdint>
#include <string_view>
#include <tuple>
#include <variant>

#include "base/unique_fd.h"
#include "supervisor/helpers/keeper/view/guard/hazards.h"
#include "supervisor/ipc/channel.h"

// The patrol is the process behind a Guard. It surveys the project again and again:
//
//   at once      the known places, when the kernel reports a change in one of the busiest
//   now and then the whole project, using about a hundredth of a CPU
//   when asked   the whole project
//
// A read-only mount is lost when somebody outside replaces the file beneath it, as `git config` and
// most editors do. So after each survey the patrol mounts again what has been replaced.
namespace ptyd::patrol {

struct Look {
  uint64_t number = 0;

  static auto Fields(auto& m) { return std::tie(m.number); }
};

// Sent after each Look, and whenever it would differ from the last.
struct Findings {
  // The latest Look that had come before this survey began.
  uint64_t look = 0;
  // A wire::SandboxStatus with only the protected and flagged files.
  std::string_view status;

  static auto Fields(auto& m) { return std::tie(m.look, m.status); }
};

using Order = std::variant<Look>;
using Report = std::variant<Findings>;

// Returns when the other end of `socket` is closed. `init` is a pidfd of the sandbox's init.
void Run(const Baseline& baseline, UniqueFd socket, int init);

}  // namespace ptyd::patrol
