#pragma once

#include <string>

namespace ptyd::relay {

// Leaves this process able to use the sockets that it has or is sent, and to do nothing else: it
// cannot open a file, make, bind or connect a socket, signal, or run a program. Returns the step
// that failed, or "".
std::string Confine();

}  // namespace ptyd::relay
