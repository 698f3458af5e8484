// ptyd-relay carries a sandbox's connections, and answers its DNS queries. It is the only program
// that reads them. The sandbox's keeper starts it as the same user, with their channel as its
// standard input, and it confines itself before it takes any socket.

#include <sys/epoll.h>
#include <unistd.h>

#include <csignal>
#include <string>
#include <utility>

#include "supervisor/helpers/relay/confine.h"
#include "supervisor/helpers/relay/relay.h"

int main() {
  using ptyd::UniqueFd;
  namespace relay = ptyd::relay;

  // splice has no MSG_NOSIGNAL.
  std::signal(SIGPIPE, SIG_IGN);
  relay::KeeperChannel keeper(UniqueFd(STDIN_FILENO), ptyd::ipc::Blocking::kNo);
  UniqueFd epoll(epoll_create1(EPOLL_CLOEXEC));
  const std::string failure = epoll ? relay::Confine() : "make an epoll";
  if (!failure.empty()) {
    keeper.Send(relay::Started{failure});
    return 1;
  }
  relay::Relay(std::move(keeper), std::move(epoll)).Run();
}
