#include "supervisor/helpers/keeper/keeper.h"

#include <poll.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <string>
#include <utility>
#include <variant>

#include "base/paths.h"
#include "proto/limits.h"
#include "supervisor/helpers/launch/report.h"

namespace ptyd {
namespace {

// Long enough for each session's own stop to come first.
constexpr auto kEndPatience = kStopGrace + std::chrono::seconds(3);

UniqueFd OpenTerminationSignal() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  return UniqueFd(RequireForSandbox(signalfd(-1, &signals, SFD_CLOEXEC), "wait for signals"));
}

wire::SandboxAnswer Refusal(const std::string& cause) {
  wire::SandboxAnswer answer;
  answer.set_error(cause);
  return answer;
}

}  // namespace

void MadeSandbox::Welcome(UniqueFd launcher) const {
  keeper::Welcome welcome{.namespaces = init.namespaces,
                          .init = init.pid,
                          .variables = workplace.variables,
                          .socket_paths = view.writable,
                          .landlock = !record.rules.sandbox || record.rules.sandbox->landlock};
  if (!record.sandbox_name.empty()) {
    // Nothing outside can make a socket there, and the sandbox's other sessions can.
    welcome.socket_paths.insert(welcome.socket_paths.end(), {"/tmp", "/dev/shm"});
    if (!view.private_home.empty()) welcome.socket_paths.push_back(view.home);
  }
  if (view.inner_socket >= 0) {
    welcome.variables.push_back(std::string("PTYD_SOCKET=") + kInnerSocketPath);
    welcome.socket_paths.emplace_back(kInnerSocketPath);
  }
  ipc::PacketSocket(std::move(launcher), ipc::Blocking::kNo)
      .SendPacket(ipc::Encode(welcome), {}, std::array{init.pidfd.get()});
}

Keeper::Keeper(const MadeSandbox& sandbox, UniqueFd daemon, UniqueFd inner_listener)
    : sandbox_(sandbox),
      log_(loop_, sandbox.record.sandbox_name),
      // No answer may be dropped for want of room. The daemon never waits for us in turn.
      daemon_(std::move(daemon), ipc::Blocking::kYes),
      signals_(OpenTerminationSignal()),
      daemon_watch_(loop_.Watch(daemon_.fd(), EPOLLIN, [this](uint32_t) { OnDaemonReadable(); })),
      signal_watch_(loop_.Watch(signals_.get(), EPOLLIN, [this](uint32_t) { BeginEnd(); })),
      init_watch_(
          loop_.Watch(sandbox.init.pidfd.get(), EPOLLIN, [this](uint32_t) { OnInitEnded(); })) {
  if (const std::optional<Baseline>& baseline = sandbox.workplace.baseline)
    guard_.emplace(loop_, log_, *baseline, sandbox.init.pidfd.get());
  if (const auto& rules = sandbox.record.rules.sandbox; rules && rules->reach.any()) {
    network_.emplace(loop_, log_, rules->reach, sandbox.record.sandbox_name,
                     sandbox.init.pidfd.get());
  }
  if (!inner_listener) return;
  inner_socket_.emplace(loop_, std::move(inner_listener),
                        [this] { daemon_.Send(keeper::WantConnection{}); });
}

int Keeper::Run() {
  loop_.Run();
  return exit_status_;
}

void Keeper::OnDaemonReadable() {
  keeper::MessageBuffer buffer;
  UniqueFd attached;
  const ipc::Received<keeper::Order> received = daemon_.Receive(buffer, {&attached, 1});
  if (received.status == ipc::Arrival::kClosed) {
    daemon_watch_.reset();
    BeginEnd();
  }
  if (received.status != ipc::Arrival::kMessage) return;
  std::visit([&](const auto& order) { this->OnOrder(order, std::move(attached)); },
             received.message);
}

void Keeper::OnOrder(const keeper::Join& /*order*/, UniqueFd launcher) {
  if (!kill_timer_) sandbox_.Welcome(std::move(launcher));
}

void Keeper::OnOrder(const keeper::Connection& /*order*/, UniqueFd connection) {
  if (inner_socket_) inner_socket_->OnConnection(std::move(connection));
}

void Keeper::OnOrder(const keeper::Resumed& /*order*/, UniqueFd /*none*/) {
  if (inner_socket_) inner_socket_->AskAgain();
}

void Keeper::OnOrder(const keeper::Query& order, UniqueFd /*none*/) {
  // The daemon is about to see the channel close, which is the answer.
  if (InitIsDying()) return;
  if (order.query.empty()) return SendAnswer(order.id, {});
  wire::SandboxQuery query;
  if (!query.ParseFromArray(order.query.data(), static_cast<int>(order.query.size())))
    query.Clear();
  Answer(query, order.asker,
         [this, id = order.id](const wire::SandboxAnswer& answer) { SendAnswer(id, answer); });
}

void Keeper::Answer(const wire::SandboxQuery& query, uid_t asker, const Reply& reply) {
  if (query.has_status()) return AnswerWithStatus(reply);
  if (query.has_reach() || query.has_answer() || query.has_publish()) {
    if (network_) return reply(network_->Serve(query, asker));
    return reply(query.has_reach() ? wire::SandboxAnswer() : Refusal(network::kNothingCrosses));
  }
  reply(Refusal("this sandbox was made by an older ptyd, and cannot do that"));
}

void Keeper::AnswerWithStatus(const Reply& reply) {
  if (!guard_) return reply(Describe({}));
  guard_->Look([this, reply](const wire::SandboxStatus& guarded) { reply(Describe(guarded)); });
}

wire::SandboxAnswer Keeper::Describe(const wire::SandboxStatus& guarded) const {
  const FileView& view = sandbox_.view;
  wire::SandboxAnswer answer;
  wire::SandboxStatus& status = *answer.mutable_status() = guarded;
  status.set_private_home(view.private_home);
  status.set_project(view.working_directory);
  for (const std::string& path : view.writable) status.add_writable(path);
  for (const std::string& path : view.readable) status.add_readable(path);
  *(view.working_directory_is_writable ? status.add_writable() : status.add_readable()) =
      view.working_directory;
  if (!view.private_home.empty()) status.add_writable(view.home);
  for (const std::string& path : view.covered) {
    // A private home has taken that path, so it must not be called both writable and hidden.
    if (view.private_home.empty() || path != view.home) status.add_hidden(path);
  }
  for (const std::string& path : view.hidden) status.add_hidden(path);
  status.set_network((sandbox_.init.namespaces & CLONE_NEWNET) == 0);
  status.set_own_processes((sandbox_.init.namespaces & CLONE_NEWPID) != 0);
  status.set_inner_socket(inner_socket_.has_value());
  if (network_) *status.mutable_reach() = network_->Describe();
  return answer;
}

void Keeper::SendAnswer(uint64_t id, const wire::SandboxAnswer& answer) const {
  std::string bytes = answer.SerializeAsString();
  if (bytes.size() > keeper::kMaxPayloadBytes) {
    bytes = Refusal("the keeper's answer is too long to pass on").SerializeAsString();
  }
  daemon_.Send(keeper::Answer{id, bytes});
}

bool Keeper::InitIsDying() const {
  pollfd lifeline{.fd = sandbox_.init.lifeline.get(), .events = POLLIN};
  return poll(&lifeline, 1, 0) > 0;
}

// Init is our child, so its pid is its own until OnInitEnded has waited for it.
void Keeper::BeginEnd() {
  if (kill_timer_ || !init_watch_) return;
  signal_watch_.reset();
  if (network_) network_->ExpectEnd();
  kill(sandbox_.init.pid, SIGTERM);
  kill_timer_ = loop_.After(kEndPatience, [this] { kill(sandbox_.init.pid, SIGKILL); });
}

void Keeper::OnInitEnded() {
  init_watch_.reset();
  signal_watch_.reset();
  int status = 0;
  waitpid(sandbox_.init.pid, &status, 0);
  if (status != 0 && !kill_timer_) {
    log_.Journal("ended", "its init was killed, and with it every process in the sandbox");
    exit_status_ = EXIT_FAILURE;
  }
  kill_timer_.reset();
  // Whoever hears of the end may delete the home at once.
  flock(sandbox_.workplace.home_lock.get(), LOCK_UN);
  AnswerWithStatus([this](const wire::SandboxAnswer& answer) {
    SendAnswer(keeper::kLastStatus, answer);
    log_.Flush();
    // Clients hear the last status once this is closed, and the kernel takes some 15 ms to free our
    // inotify watches.
    shutdown(daemon_.fd(), SHUT_RDWR);
    loop_.Exit();
  });
}

}  // namespace ptyd
