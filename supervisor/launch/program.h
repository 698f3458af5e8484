#pragma once

#include "supervisor/launch/record.h"
#include "supervisor/launch/rules.h"

namespace ptyd {

// Finds the record's program, checks it against `programs`, and becomes it under its caller's
// limits.
[[noreturn]] void ExecuteProgram(LaunchRecord& record, const ProgramList& programs);

}  // namespace ptyd
