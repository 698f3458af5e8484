#pragma once

#include <set>
#include <string>

namespace ptyd {

// The real paths of the files that /etc/ssh/ssh_config includes. OpenSSH refuses to run if one of
// them is neither root's nor the user's, and in a user namespace root's files seem to be nobody's.
std::set<std::string> FindSshIncludes();

}  // namespace ptyd
