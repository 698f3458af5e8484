#include "supervisor/helpers/keeper/inner_socket.h"

#include <sys/epoll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <string>
#include <utility>

#include "proto/limits.h"

namespace ptyd {
namespace {

// Further clients wait in the socket's backlog. The limit leaves the user's own clients most of
// their connections, and the few that wait always fit in the channel to the daemon.
constexpr size_t kMaxInnerClients = 128;
constexpr size_t kMaxWaitingClients = 16;
constexpr size_t kCopyBytes = 64 * kKiB;

}  // namespace

// One client and its connection to the daemon. It reads from one side only while the other has
// taken all that came before, and ends when a side has ended and its last bytes are passed on.
class InnerSocket::Link {
 public:
  Link(helper::EventLoop& loop, UniqueFd client, UniqueFd daemon, std::function<void()> on_end)
      : sides_{{{std::move(client)}, {std::move(daemon)}}}, on_end_(std::move(on_end)) {
    for (Side& side : sides_) {
      side.watch = loop.Watch(side.socket.get(), EPOLLIN, [this](uint32_t) { Copy(); });
    }
  }

 private:
  struct Side {
    UniqueFd socket;
    // For this side.
    std::string unsent;
    std::unique_ptr<helper::EventLoop::FdWatch> watch;
  };

  // False if `from` has ended. Bytes for a side that has closed are dropped, so that what it sent
  // before, such as the reason for a refusal, is still read.
  static bool Pass(const Side& from, Side& to) {
    if (to.unsent.empty()) {
      std::array<char, kCopyBytes> buffer;
      const ssize_t size = recv(from.socket.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
      if (size <= 0) return size < 0 && (errno == EAGAIN || errno == ECONNRESET);
      to.unsent.assign(buffer.data(), static_cast<size_t>(size));
    }
    const ssize_t sent =
        send(to.socket.get(), to.unsent.data(), to.unsent.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent > 0) to.unsent.erase(0, static_cast<size_t>(sent));
    if (sent < 0 && errno != EAGAIN) to.unsent.clear();
    return true;
  }

  static void Await(const Side& side, const Side& other) {
    side.watch->SetEvents((other.unsent.empty() ? uint32_t{EPOLLIN} : 0) |
                          (side.unsent.empty() ? 0 : uint32_t{EPOLLOUT}));
  }

  void Copy() {
    auto& [client, daemon] = sides_;
    if (!Pass(client, daemon) || !Pass(daemon, client)) return std::exchange(on_end_, nullptr)();
    Await(client, daemon);
    Await(daemon, client);
  }

  std::array<Side, 2> sides_;
  // Destroys the link.
  std::function<void()> on_end_;
};

InnerSocket::InnerSocket(helper::EventLoop& loop, UniqueFd listener, std::function<void()> ask)
    : loop_(loop),
      listener_(std::move(listener)),
      ask_(std::move(ask)),
      watch_(loop.Watch(listener_.get(), EPOLLIN, [this](uint32_t) { Accept(); })) {}

InnerSocket::~InnerSocket() = default;

void InnerSocket::Accept() {
  UniqueFd client(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
  if (!client) return;
  waiting_.push_back(std::move(client));
  ask_();
  UpdateWatch();
}

void InnerSocket::AskAgain() const {
  for (size_t i = 0; i < waiting_.size(); ++i) ask_();
}

void InnerSocket::OnConnection(UniqueFd daemon) {
  if (waiting_.empty()) return;
  UniqueFd client = std::move(waiting_.front());
  waiting_.pop_front();
  // Without a socket, the daemon has no descriptor to spare, and the client is turned away.
  if (daemon) {
    const auto place = links_.emplace(links_.end());
    *place = std::make_unique<Link>(loop_, std::move(client), std::move(daemon), [this, place] {
      links_.erase(place);
      UpdateWatch();
    });
  }
  UpdateWatch();
}

void InnerSocket::UpdateWatch() {
  const bool room =
      waiting_.size() < kMaxWaitingClients && waiting_.size() + links_.size() < kMaxInnerClients;
  watch_->SetEvents(room ? uint32_t{EPOLLIN} : 0);
}

}  // namespace ptyd
