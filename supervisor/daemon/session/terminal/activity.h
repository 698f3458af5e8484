#pragma once

#include <sys/types.h>

#include "proto/ptyd.pb.h"

namespace ptyd {

// Asks the kernel what a session is doing. It reads none of the terminal's bytes, but does read
// /proc, so it is not for the loop. `slave` is the daemon's own O_NONBLOCK open of the terminal,
// not the command's.
//
// What a program printed before it began to wait may still be in the master: drain that after
// this call, before passing on a YES.
wire::Activity ProbeActivity(int master, int slave, pid_t main_pid);

// The part of that which the terminal itself tells, with no look at /proc.
wire::Activity ProbeTerminal(int master, pid_t main_pid);

}  // namespace ptyd
