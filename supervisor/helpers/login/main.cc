// ptyd-login is the one process of ptyd-login@UID.service. systemd opens a login around it, which
// lasts as long as it does. It is not `sleep infinity`, which a user's `pkill sleep` would end.
//
// Runs as: that user.

#include <unistd.h>

int main() {
  while (true) pause();
}
