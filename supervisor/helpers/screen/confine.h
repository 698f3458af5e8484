#pragma once

namespace ptyd::screen {

// Leaves this process with its socket, a capped heap and nothing else: no root, no file, no
// network, no signal to send. If a step fails, it says so on standard error and exits.
void ConfineOrExit();

}  // namespace ptyd::screen
