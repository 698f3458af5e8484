#pragma once

#include "client/cli/options.h"
#include "ptyd/requests.h"

namespace ptyd::cli {

// Binds --name, --cwd, --env and the rest, and the command line. The size starts as that of the
// caller's terminal.
void DeclareSpawnOptions(Options& options, SpawnOptions& spawn);

}  // namespace ptyd::cli
