#pragma once

#include <string>

#include "ptyd/client.h"
#include "tests/support/daemon.h"
#include "tests/support/users.h"

namespace ptyd::test {

// The library, connected as `user`; link ptyd_client. A later connection (a Clone, or after a
// restart) is made as whoever the thread is then, so hold an ActAs across those.
inline Client ConnectAs(const Daemon& daemon, const std::string& user,
                        ConnectOptions options = {}) {
  options.endpoint.socket_path = daemon.socket_path();
  const ActAs caller(user);
  return Must(Client::Connect(options));
}

}  // namespace ptyd::test
