#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "base/unique_fd.h"
#include "proto/ptyd.pb.h"
#include "proto/sandbox.pb.h"
#include "supervisor/helpers/keeper/init.h"
#include "supervisor/helpers/keeper/inner_socket.h"
#include "supervisor/helpers/keeper/network/network.h"
#include "supervisor/helpers/keeper/sandbox_log.h"
#include "supervisor/helpers/keeper/view/file_view.h"
#include "supervisor/helpers/keeper/view/guard/guard.h"
#include "supervisor/helpers/keeper/view/workplace.h"
#include "supervisor/helpers/loop/event_loop.h"
#include "supervisor/ipc/keeper_messages.h"
#include "supervisor/ipc/launch_record.h"

namespace ptyd {

// A sandbox as it was made. None of this changes afterwards.
struct MadeSandbox {
  LaunchRecord record;
  FileView view;
  Workplace workplace;
  SandboxInit init;

  // Sends a launcher all that it needs to join.
  void Welcome(UniqueFd launcher) const;
};

// Serves a shared sandbox from outside, for as long as its init lives.
//
//   serving   It welcomes launchers, answers queries, and serves the inner socket.
//             SIGTERM, or the daemon gone for good: ending. Init dies: ended.
//   ending    The daemon is stopping the sessions. Init exits after the last of their processes,
//             and is killed if that takes longer than a stop should.
//   ended     It sends its last status, and Run returns.
class Keeper {
 public:
  // `inner_listener` is unset unless the profile allows sessions.
  Keeper(const MadeSandbox& sandbox, UniqueFd daemon, UniqueFd inner_listener);

  // Gives the keeper's exit status, which is 0 if the sandbox was asked to end.
  int Run();

 private:
  using Reply = std::function<void(const wire::SandboxAnswer&)>;

  void OnDaemonReadable();
  void OnOrder(const keeper::Join& order, UniqueFd launcher);
  void OnOrder(const keeper::Connection& order, UniqueFd connection);
  void OnOrder(const keeper::Resumed& order, UniqueFd none);
  void OnOrder(const keeper::Query& order, UniqueFd none);
  // `reply` is called once, now or later.
  void Answer(const wire::SandboxQuery& query, uid_t asker, const Reply& reply);
  void AnswerWithStatus(const Reply& reply);
  wire::SandboxAnswer Describe(const wire::SandboxStatus& guarded) const;
  void SendAnswer(uint64_t id, const wire::SandboxAnswer& answer) const;

  bool InitIsDying() const;
  void BeginEnd();
  void OnInitEnded();

  const MadeSandbox& sandbox_;
  helper::EventLoop loop_;
  SandboxLog log_;
  ipc::Channel<keeper::Report, keeper::Order> daemon_;
  UniqueFd signals_;
  std::optional<InnerSocket> inner_socket_;
  std::optional<Guard> guard_;
  std::optional<network::Network> network_;
  std::unique_ptr<helper::EventLoop::FdWatch> daemon_watch_;
  std::unique_ptr<helper::EventLoop::FdWatch> signal_watch_;
  std::unique_ptr<helper::EventLoop::FdWatch> init_watch_;
  // Set from the moment that it is ending.
  std::unique_ptr<helper::EventLoop::Timer> kill_timer_;
  int exit_status_ = 0;
};

}  // namespace ptyd
