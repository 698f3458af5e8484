#pragma once

#include "supervisor/launch/record.h"

namespace ptyd {

// Finds the record's program, checks it against the profile, and becomes it.
[[noreturn]] void ExecuteProgram(LaunchRecord& record);

}  // namespace ptyd
