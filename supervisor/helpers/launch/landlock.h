#pragma once

#include <string>
#include <vector>

namespace ptyd {

// Closes what namespaces leave open: signals to outside processes, and their abstract sockets.
// From Linux 7.1 also their named sockets, wherever those are, except below `socket_paths`.
void EnterLandlockDomain(const std::vector<std::string>& socket_paths);

}  // namespace ptyd
