#include "supervisor/helpers/keeper/network/relay_process.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/wait.h>

#include <csignal>
#include <string>
#include <utility>
#include <variant>

#include "base/paths.h"
#include "base/socket.h"
#include "base/subprocess.h"
#include "supervisor/helpers/keeper/network/sockets.h"

namespace ptyd::network {
namespace {

// Room for a few dozen orders. The kernel limits the descriptors that one user has in flight.
constexpr int kOrderBufferBytes = 16 * 1024;
// Far more than all connections and look-ups can cause, unless the relay has stopped reading.
constexpr size_t kMaxBacklog = 8 * relay::kMaxConnections;
constexpr int kReportsPerTurn = 64;

}  // namespace

absl::StatusOr<std::unique_ptr<RelayProcess>> RelayProcess::Start(helper::EventLoop& loop,
                                                                  Observer& observer) {
  PTYD_ASSIGN_OR_RETURN(SocketPair pair, MakeSocketPair(SOCK_SEQPACKET));
  SetOption(pair.ours.get(), SOL_SOCKET, SO_SNDBUF, kOrderBufferBytes);
  const std::string program = ProgramPath("ptyd-relay");
  const Subprocess child = StartSubprocess({.argv = {program}, .input = pair.theirs.get()});
  if (child.error != 0) return ErrnoError(child.error, "run " + program);
  pair.theirs.Reset();
  auto process = std::make_unique<RelayProcess>(loop, observer, child.pid, std::move(pair.ours));
  PTYD_RETURN_IF_ERROR(process->AwaitStart());
  return process;
}

RelayProcess::RelayProcess(helper::EventLoop& loop, Observer& observer, pid_t pid, UniqueFd socket)
    : observer_(observer),
      pid_(pid),
      channel_(std::move(socket), ipc::Blocking::kNo),
      watch_(loop.Watch(channel_.fd(), EPOLLIN, [this](uint32_t events) { OnReady(events); })) {}

RelayProcess::~RelayProcess() {
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

// It has read nothing hostile yet, and the daemon gives the whole start a deadline.
absl::Status RelayProcess::AwaitStart() {
  pollfd readable{channel_.fd(), POLLIN};
  poll(&readable, 1, -1);
  relay::MessageBuffer buffer;
  const auto received = channel_.Receive(buffer);
  const auto* started = std::get_if<relay::Started>(&received.message);
  if (received.status != ipc::Arrival::kMessage || started == nullptr)
    return absl::InternalError("start ptyd-relay: it ended at once");
  if (started->failure.empty()) return absl::OkStatus();
  return absl::InternalError("start ptyd-relay: it cannot " + started->failure);
}

void RelayProcess::Send(relay::Order order, UniqueFd first, UniqueFd second) {
  orders_.Add(std::move(order), std::move(first), std::move(second));
  Flush();
}

// After a failure an order is left, so the loop calls OnReady, which finds the failure again.
bool RelayProcess::Flush() {
  const bool works = orders_.Flush(channel_);
  watch_->SetEvents(orders_.size() == 0 ? EPOLLIN : EPOLLIN | EPOLLOUT);
  return works && orders_.size() < kMaxBacklog;
}

void RelayProcess::OnReady(uint32_t events) {
  if (!Flush()) return observer_.OnRelayLost();
  if ((events & EPOLLOUT) != 0) observer_.OnRelayCaughtUp();
  for (int i = 0; i < kReportsPerTurn; ++i) {
    relay::MessageBuffer buffer;
    const auto received = channel_.Receive(buffer);
    if (received.status == ipc::Arrival::kNothingYet) return;
    if (received.status != ipc::Arrival::kMessage) return observer_.OnRelayLost();
    observer_.OnReport(received.message);
  }
}

}  // namespace ptyd::network
