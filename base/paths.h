#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

namespace ptyd {

inline constexpr char kSystemSocketPath[] = "/run/ptyd/ptyd.sock";
// Inside a sandbox whose profile allows sessions. On the host, only root could make this.
inline constexpr char kInnerSocketPath[] = "/run/ptyd/sandbox.sock";
std::string UserSocketPath(uid_t uid);

// The path of another of ptyd's programs, such as "ptyd-launch". It is found from the running
// program's own place, so a build tree and an installation under any prefix both work. PATH and
// the environment have no say.
std::string ProgramPath(std::string_view name);

const char* Version();

}  // namespace ptyd
