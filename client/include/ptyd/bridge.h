#pragma once

#include "absl/status/status.h"
#include "ptyd/client.h"

// The far end of a connection over ssh. A Client whose Endpoint has a host runs `ptyctl bridge`
// there, which calls this.
namespace ptyd {

// Joins standard input and output to the local supervisor's socket, until the input ends. Unlike
// the rest of the library it takes over the process: it starts a thread, and ignores SIGPIPE.
//
// To the daemon, this process is the holder of the client's leases. So it stays when the daemon
// ends the connection, and tells the client by an error frame.
absl::Status ServeBridge(const Endpoint& endpoint);

}  // namespace ptyd
