#pragma once

// How sandboxes' private homes are kept. Keepers make them, and `ptyctl sandbox homes` deletes
// them.
//
//   ~/.local/state/ptyd/homes/NAME/   one for each profile and project; locked with flock(2),
//   shared
//     label                           by each keeper that uses it and exclusively to delete it
//     home/
//
// `label` is the profile's name, a newline, and the project's path. A sandbox sees only `home`.
namespace ptyd {

inline constexpr char kSandboxHomesInHome[] = ".local/state/ptyd/homes";
inline constexpr char kSandboxHomeLabel[] = "label";
inline constexpr char kSandboxHomeFiles[] = "home";

}  // namespace ptyd
