#include "supervisor/helpers/keeper/network/connections.h"

#include <netinet/tcp.h>
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/strings/str_cat.h"

namespace ptyd::network {
namespace {

// The keeper has its user's limit on descriptors, which is often 1024.
constexpr size_t kMaxWaitingConnections = 128;
constexpr size_t kMaxConnectionsUnderWay = 64;
// For a client to speak, and so show its protocol, and to read the reply.
constexpr std::chrono::seconds kRefusalTime{1};
constexpr int kKeepAliveIdleSeconds = 120;

// The relay inherits the hard limit, and needs two descriptors for each.
size_t RelayCapacity() {
  constexpr rlim_t kSpare = 32;
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  return std::min<rlim_t>(relay::kMaxConnections, (std::max(files.rlim_max, kSpare) - kSpare) / 2);
}

// The programs at the ends have decided when to send. Keep-alives end a connection whose peer has
// vanished, or has closed for good after it finished sending.
void PrepareToCarry(const UniqueFd& socket) {
  SetOption(socket.get(), IPPROTO_TCP, TCP_NODELAY, 1);
  SetOption(socket.get(), IPPROTO_TCP, TCP_KEEPIDLE, kKeepAliveIdleSeconds);
  SetOption(socket.get(), SOL_SOCKET, SO_KEEPALIVE, 1);
}

void ResetConnection(UniqueFd socket) {
  const linger at_once{.l_onoff = 1, .l_linger = 0};
  setsockopt(socket.get(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
}

}  // namespace

Connections::Connections(Context context)
    : context_(std::move(context)),
      rules_(std::make_shared<NetworkRules>(context_.rules)),
      capacity_(RelayCapacity()),
      dialer_(context_.loop,
              [this](uint64_t id, Dialed dialed) { OnDialed(id, std::move(dialed)); }) {}

bool Connections::has_room() const {
  return dialing_ + context_.relay.backlog() < kMaxConnectionsUnderWay;
}

Connections::Connection* Connections::Admit(UniqueFd socket, Route route,
                                            const Destination& destination) {
  if (connections_.size() >= capacity_) {
    context_.decisions.NoteRefusal(
        destination, {"limit", absl::StrCat("the sandbox has ", capacity_, " connections open")});
    ResetConnection(std::move(socket));
    return nullptr;
  }
  const uint64_t id = ++last_id_;
  return &(connections_[id] = {id, route, destination, std::move(socket)});
}

void Connections::ToHost(UniqueFd socket, const Destination& destination) {
  if (Connection* connection = Admit(std::move(socket), Route::kHost, destination))
    Obey(*connection, context_.gate.Judge(destination));
}

void Connections::ToNoHost(UniqueFd socket, const Destination& address) {
  if (Connection* connection = Admit(std::move(socket), Route::kHost, address))
    Refuse(*connection, {"address", "a sandbox reaches hosts only by name"});
}

void Connections::ToHostPort(UniqueFd socket, uint16_t port) {
  if (Connection* connection = Admit(std::move(socket), Route::kHostPort, {"localhost", port}))
    Dial(*connection, "host_ports", [port] { return DialLoopback(Side::Outside(), port); });
}

void Connections::ToPublishedPort(UniqueFd socket, uint16_t port) {
  const Side inside = context_.inside;
  if (Connection* connection = Admit(std::move(socket), Route::kPublished, {"localhost", port}))
    Dial(*connection, "publish", [inside, port] { return DialLoopback(inside, port); });
}

void Connections::Obey(Connection& connection, const Gate::Ruling& ruling) {
  const Destination& destination = connection.destination;
  if (ruling.kind == HostVerdict::kDeny) return Refuse(connection, ruling.reason);
  if (ruling.kind == HostVerdict::kAllow) {
    return Dial(connection, ruling.reason.rule,
                [destination, rules = rules_] { return DialHost(destination, *rules); });
  }
  if (waiting_ < kMaxWaitingConnections && context_.gate.Ask(destination))
    return SetState(connection, State::kWaiting);
  Refuse(connection, {"limit", "too many requests wait for an answer", /*answerable=*/true});
}

// A denial also ends what an earlier answer had let through.
void Connections::OnSettled(const Destination& destination, const Gate::Ruling& ruling) {
  for (auto& [id, connection] : connections_) {
    if (connection.route != Route::kHost || connection.destination != destination) continue;
    const bool affected = ruling.kind == HostVerdict::kDeny ? connection.state != State::kRefused
                                                            : connection.state == State::kWaiting;
    if (affected) Obey(connection, ruling);
  }
  context_.on_room();
}

void Connections::Dial(Connection& connection, const std::string& rule, Dialer::Dial dial) {
  connection.rule = rule;
  SetState(connection, State::kDialing);
  dialer_.Start(connection.id, std::move(dial));
}

void Connections::OnDialed(uint64_t id, Dialed dialed) {
  const auto found = connections_.find(id);
  if (found == connections_.end() || found->second.state != State::kDialing) return;
  Connection& connection = found->second;
  const Destination& destination = connection.destination;
  if (dialed.not_public) {
    Refuse(connection, {"private_addresses", dialed.text});
  } else if (dialed.socket) {
    context_.decisions.Note("allowed", destination, {connection.rule, dialed.text});
    SetState(connection, State::kCarried);
    connection.was_carried = true;
    PrepareToCarry(connection.socket);
    PrepareToCarry(dialed.socket);
    if (connection.route == Route::kPublished) std::swap(connection.socket, dialed.socket);
    const std::string host = connection.route == Route::kHost ? destination.host : "";
    context_.relay.Send(relay::Carry{id, host, destination.port}, std::move(connection.socket),
                        std::move(dialed.socket));
  } else {
    context_.decisions.Note("failed", destination, {connection.rule, dialed.text});
    SetState(connection, State::kRefused);
    ResetConnection(std::move(connection.socket));
    connections_.erase(found);
  }
  context_.on_room();
}

// The refusal is on record before the client hears of it, so whoever then asks why is told.
void Connections::Refuse(Connection& connection, const Reason& reason) {
  context_.decisions.NoteRefusal(connection.destination, reason);
  SetState(connection, State::kRefused);
  const std::string name = connection.destination.ToString();
  std::string text = absl::StrCat("ptyd: the sandbox may not reach ", name, ": ", reason.text, ".");
  if (reason.answerable) {
    absl::StrAppend(&text, " A person can allow it with: ptyctl sandbox allow ", context_.sandbox,
                    " ", name);
  }
  context_.relay.Send(relay::Refuse{connection.id, Printable(text, relay::kMaxTextBytes)},
                      std::move(connection.socket));
  connection.cut_timer = context_.loop.After(
      kRefusalTime, [this, id = connection.id] { context_.relay.Send(relay::Cut{id}); });
}

void Connections::OnReport(const relay::WrongName& report) {
  const auto found = connections_.find(report.connection);
  if (found != connections_.end() && found->second.state == State::kCarried)
    Refuse(found->second, {"name", report.text});
}

void Connections::OnReport(const relay::Closed& report) {
  const auto found = connections_.find(report.connection);
  if (found == connections_.end() || found->second.socket) return;
  const Connection& connection = found->second;
  if (connection.was_carried) {
    context_.decisions.NoteClosed(connection.destination, connection.rule, report.sent,
                                  report.received);
  }
  connections_.erase(found);
}

void Connections::SetState(Connection& connection, State state) {
  const State before = std::exchange(connection.state, state);
  if (before == State::kWaiting) --waiting_;
  if (before == State::kDialing) --dialing_;
  if (state == State::kWaiting) ++waiting_;
  if (state == State::kDialing) ++dialing_;
}

}  // namespace ptyd::network
