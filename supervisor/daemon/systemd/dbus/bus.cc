#include "supervisor/daemon/systemd/dbus/bus.h"

#include <sys/epoll.h>

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "base/log.h"
#include "proto/errors.h"
#include "supervisor/daemon/systemd/dbus/sdbus_compat.h"

namespace ptyd {
namespace {

// dbus-daemon allows a connection 128 unanswered calls.
constexpr size_t kMaxCallsInFlight = 64;
constexpr int kMessagesPerTurn = 8;
constexpr std::chrono::milliseconds kRepeatPause{100};
constexpr std::chrono::milliseconds kReconnectPause{200};
constexpr char kBusErrorPayload[] = "ptyd/dbus-error";
constexpr char kDisconnected[] = "org.freedesktop.DBus.Error.Disconnected";

absl::Status BusError(const std::string& name, const std::string& message) {
  absl::Status status = MakeError(wire::Error::UNAVAILABLE, absl::StrCat(message, " (", name, ")"));
  status.SetPayload(kBusErrorPayload, absl::Cord(name));
  return status;
}

template <typename Body>
absl::Status Catching(Body body) {
  try {
    body();
    return absl::OkStatus();
  } catch (const sdbus::Error& error) {
    return BusError(error.getName(), error.getMessage());
  }
}

// The service is away or the bus is: the call may or may not have been carried out.
bool IsTransient(const absl::Status& status) {
  constexpr std::array kNames = {"Disconnected",    "NoReply",           "Timeout",
                                 "TimedOut",        "ServiceUnknown",    "NameHasNoOwner",
                                 "LimitsExceeded",  "Spawn.ChildExited", "Spawn.PermissionsInvalid",
                                 "Spawn.ExecFailed"};
  return IsBusError(status, "System.Error.ENOTCONN") ||
         std::ranges::any_of(kNames, [&](const char* name) {
           return IsBusError(status, absl::StrCat("org.freedesktop.DBus.Error.", name));
         });
}

std::unique_ptr<sdbus::IProxy> MakeProxy(sdbus::IConnection& connection, const std::string& service,
                                         const Bus::Method& method) {
  return sdbus::createProxy(connection, sdbus_compat::ServiceName(service),
                            sdbus_compat::ObjectPath(method.path));
}

sdbus::MethodCall MakeCall(sdbus::IProxy& proxy, const Bus::Method& method) {
  sdbus::MethodCall call = proxy.createMethodCall(sdbus_compat::InterfaceName(method.interface),
                                                  sdbus_compat::MethodName(method.name));
  if (method.write_arguments) method.write_arguments(call);
  return call;
}

}  // namespace

bool IsBusError(const absl::Status& status, std::string_view name) {
  const auto payload = status.GetPayload(kBusErrorPayload);
  return payload && *payload == ToAbsl(name);
}

absl::StatusOr<std::unique_ptr<Bus>> Bus::Connect(Loop& loop, Options options) {
  PTYD_ASSIGN_OR_RETURN(Connection connection, Open(options));
  PTYD_ASSIGN_OR_RETURN(std::unique_ptr<Worker> connector, Worker::Create(loop));
  std::unique_ptr<Bus> bus(new Bus(loop, std::move(options), std::move(connector)));
  PTYD_RETURN_IF_ERROR(bus->Attach(std::move(connection)));
  return bus;
}

Bus::Bus(Loop& loop, Options options, std::unique_ptr<Worker> connector)
    : loop_(loop), options_(std::move(options)), connector_(std::move(connector)) {}

Bus::~Bus() = default;

void Bus::Call(Method method, Done done) {
  queued_.push_back({std::move(method), std::move(done)});
  SendQueued();
  Rearm();
}

absl::Status Bus::CallAndWait(const Method& method) {
  absl::Status status = Catching([&] {
    const std::unique_ptr<sdbus::IProxy> proxy = MakeProxy(*connection_, options_.service, method);
    sdbus::MethodReply reply =
        proxy->callMethod(MakeCall(*proxy, method), static_cast<uint64_t>(method.timeout.count()));
    if (method.read_reply) method.read_reply(reply);
  });
  // The call may have queued signals, and the descriptor would not show them.
  Rearm();
  return status;
}

absl::StatusOr<Bus::Connection> Bus::Open(const Options& options) {
  Connection connection;
  const auto on_signal = [handler = options.on_signal](auto&& message) {
    // The bus checks a rule's sender only for broadcasts. Anyone can address a signal to us.
    if (sdbus_compat::IsSet(message.getDestination())) return;
    const absl::Status read = Catching([&] { handler(message); });
    if (!read.ok()) LogWarning(absl::StrCat("cannot read a D-Bus signal: ", read.message()));
  };
  const absl::Status opened = Catching([&] {
    connection =
        options.user_bus ? sdbus::createSessionBusConnection() : sdbus::createSystemBusConnection();
    for (const std::string& rule : options.matches)
      sdbus_compat::AddMatch(*connection, rule, on_signal);
  });
  if (!opened.ok())
    return Annotate(
        opened, options.user_bus ? "cannot reach the user's bus" : "cannot reach the system bus");
  return connection;
}

absl::Status Bus::Attach(Connection connection) {
  int fd = -1;
  PTYD_RETURN_IF_ERROR(Catching([&] { fd = connection->getEventLoopPollData().fd; }));
  // sd-bus closes its own descriptor when the bus goes away, which is too soon for the watch.
  UniqueFd watched(sdbus_compat::Duplicate(fd).release());
  PTYD_ASSIGN_OR_RETURN(watch_,
                        loop_.Watch(watched.get(), EPOLLIN, [this](uint32_t) { Process(); }));
  watched_fd_ = std::move(watched);
  connection_ = std::move(connection);
  Rearm();
  return absl::OkStatus();
}

void Bus::Disconnect(const absl::Status& cause) {
  LogWarning(absl::StrCat("lost the D-Bus connection: ", cause.message()));
  while (!in_flight_.empty())
    Settle(in_flight_.begin(), BusError(kDisconnected, "the bus went away"));
  for (Pending& call : settled_) call.proxy.reset();
  watch_.reset();
  watched_fd_.Reset();
  connection_.reset();
  ReconnectSoon();
}

void Bus::ReconnectSoon() {
  reconnect_ = loop_.After(kReconnectPause, [this] {
    connector_->Post([this]() -> Worker::Completion {
      return [this, opened = Open(options_)]() mutable {
        if (!opened.ok() || !Attach(*std::move(opened)).ok()) return ReconnectSoon();
        LogInfo("connected to D-Bus again");
        if (options_.on_reconnected) options_.on_reconnected();
        Process();
      };
    });
  });
}

void Bus::Process() {
  bool more = connected();
  for (int turn = 0; more && turn < kMessagesPerTurn; ++turn) {
    const absl::Status status = Catching([&] { more = sdbus_compat::ProcessOne(*connection_); });
    if (!status.ok()) {
      Disconnect(status);
      more = false;
    }
    // After each message, so that replies and signals are seen in the order they were sent.
    DeliverResults();
  }
  DeliverResults();
  SendQueued();
  Rearm();
}

void Bus::SendQueued() {
  while (connected() && !pause_ && !queued_.empty() && in_flight_.size() < kMaxCallsInFlight) {
    in_flight_.splice(in_flight_.end(), queued_, queued_.begin());
    Send(std::prev(in_flight_.end()));
  }
}

void Bus::Send(std::list<Pending>::iterator call) {
  const auto on_reply = [this, call](auto&& reply, const auto& error) {
    if (error) return Settle(call, BusError(error->getName(), error->getMessage()));
    Settle(call, Catching([&] {
             if (call->method.read_reply) call->method.read_reply(reply);
           }));
  };
  const absl::Status sent = Catching([&] {
    call->proxy = MakeProxy(*connection_, options_.service, call->method);
    sdbus_compat::CallAsync(*call->proxy, MakeCall(*call->proxy, call->method), on_reply,
                            static_cast<uint64_t>(call->method.timeout.count()));
  });
  if (!sent.ok()) Settle(call, sent);
}

// A proxy cannot be destroyed from inside its own callback, so results are delivered after it.
void Bus::Settle(std::list<Pending>::iterator call, absl::Status result) {
  call->result = std::move(result);
  settled_.splice(settled_.end(), in_flight_, call);
}

void Bus::DeliverResults() {
  for (Pending& call : std::exchange(settled_, {})) {
    call.proxy.reset();
    if (!call.method.repeatable || call.result.ok() || !IsTransient(call.result)) {
      call.done(call.result);
      continue;
    }
    queued_.push_back(std::move(call));
    if (pause_) continue;
    pause_ = loop_.After(kRepeatPause, [this] {
      pause_.reset();
      Process();
    });
  }
}

void Bus::Rearm() {
  int timeout_ms = -1;
  if (connected()) {
    const absl::Status polled = Catching([&] {
      const sdbus::IConnection::PollData poll = connection_->getEventLoopPollData();
      watch_->SetEvents(static_cast<uint32_t>(poll.events));
      timeout_ms = poll.getPollTimeout();
    });
    if (!polled.ok()) timeout_ms = 0;
  }
  if (!settled_.empty()) timeout_ms = 0;
  wakeup_.reset();
  if (timeout_ms >= 0)
    wakeup_ = loop_.After(std::chrono::milliseconds(timeout_ms), [this] { Process(); });
}

}  // namespace ptyd
