#pragma once

#include "base/status.h"
#include "base/unique_fd.h"
#include "supervisor/helpers/keeper/network/sockets.h"

namespace ptyd::network {

// Gives the sandbox's loopback the addresses that stand for names (name_table.h), and returns one
// listener that gets every TCP connection to any of them, on any port. getsockname on an accepted
// socket tells what was asked for.
//
// A listener for each allowed port would not do: the kernel would then refuse that port to the
// sandbox's own servers, and a connection to any other port could be neither logged nor held for an
// answer. So this is one nftables rule, in the sandbox's namespace only:
//
//   ip daddr 198.19.0.0/16 meta l4proto tcp tproxy to 198.18.0.1:1
absl::StatusOr<UniqueFd> ListenForAllNames(const Side& inside);

}  // namespace ptyd::network
