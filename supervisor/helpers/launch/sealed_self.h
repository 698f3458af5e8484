#pragma once

#include <string>

// /proc/self/exe leads to the launcher's file on the host's own mount, whatever the sandbox's view
// is. A sandbox that has us run that path gets hold of the file, and can change it if its user can:
// root, or the owner of a build. The next launcher would then run the sandbox's code outside.
namespace ptyd {

// If our user can change our file, starts again from a sealed copy in memory. Otherwise, or if the
// host forbids running such a copy, it returns. Call it before anything else.
void RestartSealedIfChangeable(char** argv);

bool OwnFileIsChangeable();

// The copy cannot find the keeper beside itself, so it is told.
std::string KeeperPath();

}  // namespace ptyd
