#pragma once

#include "client/command_line/options.h"
#include "ptyd/requests.h"

namespace ptyd::cli {

// Without --size, gives it the size of our terminal, if we have one.
void DefaultToOwnSize(SpawnOptions& spawn);

// Binds --name, --cwd, --env and the rest, and the command line. Without --size, the size stays
// zero.
void DeclareSpawnOptions(Options& options, SpawnOptions& spawn);
// The same without --name, --timeout and the command line.
void DeclareSessionOptions(Options& options, SpawnOptions& spawn);

}  // namespace ptyd::cli
