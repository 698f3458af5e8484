#pragma once

#include "supervisor/daemon/access/policy/toml_table.h"
#include "supervisor/ipc/launch_record.h"

namespace ptyd {

// Reads the keys of a profile's `sandbox` that fill in `reach`. `network` must have been read.
void ReadNetworkKeys(TomlTable& table, SandboxRules& sandbox);

}  // namespace ptyd
