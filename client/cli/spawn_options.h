#pragma once

#include "client/command_line/options.h"
#include "ptyd/requests.h"

namespace ptyd::cli {

// Binds --name, --cwd, --env and the rest, and the command line. Without --size, the size stays
// zero.
void DeclareSpawnOptions(Options& options, SpawnOptions& spawn);

}  // namespace ptyd::cli
