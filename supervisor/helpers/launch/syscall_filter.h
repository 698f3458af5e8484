#pragma once

namespace ptyd {

// Refuses the system calls that could undo a sandbox, reach past it, or expose much of the kernel.
// A call in another architecture's convention, such as a 32-bit program's, kills its process.
void LoadSyscallFilter();

}  // namespace ptyd
