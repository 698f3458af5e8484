#pragma once

#include "supervisor/ipc/launch_record.h"
#include "supervisor/ipc/launch_rules.h"

namespace ptyd {

// Finds the record's program, checks it against `programs`, and becomes it under its caller's
// limits.
[[noreturn]] void ExecuteProgram(LaunchRecord& record, const ProgramList& programs);

}  // namespace ptyd
