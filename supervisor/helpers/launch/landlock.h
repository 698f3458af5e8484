#pragma once

#include <string>
#include <vector>

namespace ptyd {

// Closes what the sandbox's `namespaces` leave open: without CLONE_NEWPID, signals to outside
// processes, and without CLONE_NEWNET, their abstract sockets. From Linux 7.1 also their named
// sockets, wherever those are, except below `socket_paths`.
//
// To Landlock, the sandbox's other sessions are outside too. So it is used for no more than that.
void EnterLandlockDomain(int namespaces, const std::vector<std::string>& socket_paths);

}  // namespace ptyd
