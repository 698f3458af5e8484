#include "supervisor/daemon/session/sandbox/sandboxes.h"

#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "proto/errors.h"
#include "supervisor/daemon/storage/stored_names.h"

namespace ptyd {
namespace {

// It includes the keeper's own stop.
constexpr auto kQueryPatience = kKeeperStopGrace + std::chrono::seconds(5);

const std::string& SandboxIdOf(const Session& session) {
  return session.is_keeper() ? session.id() : session.spec().sandbox_id();
}

bool IsEnding(const Session* keeper) {
  return keeper == nullptr || keeper->status().has_stopper() ||
         keeper->status().state() > wire::STATE_RUNNING;
}

wire::Stopper BecauseOfSandbox() {
  wire::Stopper stopper;
  stopper.set_kind(wire::Stopper::SANDBOX);
  return stopper;
}

// A client inside is whoever made the sandbox. The keeper stands for its process.
Credentials InnerCaller(const Session& keeper) {
  const stored::Keeper& maker = keeper.spec().keeper();
  const pid_t pid = keeper.status().pid();
  return {.pid = pid,
          .uid = keeper.spec().uid(),
          .gid = maker.gid(),
          .groups = {maker.groups().begin(), maker.groups().end()},
          .process =
              std::make_shared<const UniqueFd>(static_cast<int>(syscall(SYS_pidfd_open, pid, 0))),
          .sandbox_id = keeper.id()};
}

}  // namespace

Sandboxes::Sandboxes(FdStore& fd_store, Registry& registry)
    : fd_store_(fd_store), registry_(registry), subscription_(registry.Observe(*this)) {}

void Sandboxes::Resume(std::map<std::string, UniqueFd>& stored) {
  for (auto& [id, sandbox] : sandboxes_) {
    auto socket = stored.extract(KeeperChannelName(id));
    const bool reached = !socket.empty() && sandbox.channel->Open(std::move(socket.mapped())).ok();
    if (reached) sandbox.channel->Send(keeper::Resumed{}).IgnoreError();
    Review(sandbox);
  }
}

Session* Sandboxes::FindKeeper(const Credentials& caller, const std::string& owner,
                               const wire::Spawn& spawn) const {
  const bool inside = !caller.sandbox_id.empty();
  const Scope scope{caller.uid, inside ? "" : owner, Scope::kKeepers};
  Session* keeper =
      registry_.Find(scope, inside ? caller.sandbox_id : spawn.sandbox()).value_or(nullptr);
  return IsEnding(keeper) ? nullptr : keeper;
}

absl::Status Sandboxes::Bind(const Credentials& caller, const std::string& owner,
                             wire::Spawn& spawn) const {
  const bool inside = !caller.sandbox_id.empty();
  const Session* keeper = FindKeeper(caller, owner, spawn);
  if (keeper == nullptr) return inside ? SandboxEnded() : absl::OkStatus();
  const stored::Spec& sandbox = keeper->spec();
  if (inside && !spawn.sandbox().empty() && spawn.sandbox() != sandbox.name()) {
    return MakeError(wire::Error::DENIED,
                     absl::StrCat("from inside the sandbox ", sandbox.name(),
                                  ", a session can be started only in that sandbox"));
  }
  if (!spawn.profile().empty() && spawn.profile() != sandbox.profile()) {
    return MakeError(inside ? wire::Error::DENIED : wire::Error::NAME_TAKEN,
                     absl::StrCat("the sandbox ", sandbox.name(), " has the profile ",
                                  sandbox.profile(), ", and so must every session in it"));
  }
  spawn.set_sandbox(sandbox.name());
  spawn.set_profile(sandbox.profile());
  return absl::OkStatus();
}

absl::StatusOr<UniqueFd> Sandboxes::Connect(const Session& session) {
  if (SandboxIdOf(session).empty()) return UniqueFd();
  PTYD_ASSIGN_OR_RETURN(SocketPair pair, MakeSocketPair(SOCK_SEQPACKET));
  KeeperChannel& channel = *SandboxOf(session).channel;
  if (session.is_keeper()) {
    RefuseDescriptors(pair.ours.get());
    PTYD_RETURN_IF_ERROR(fd_store_.Keep(KeeperChannelName(session.id()), pair.ours.get()));
    PTYD_RETURN_IF_ERROR(channel.Open(std::move(pair.ours)));
  } else {
    PTYD_RETURN_IF_ERROR(channel.Send(keeper::Join{}, pair.ours.get()));
  }
  return std::move(pair.theirs);
}

void Sandboxes::Abandon(const Session& session) {
  if (!session.is_keeper()) return;
  fd_store_.Forget(KeeperChannelName(session.id()));
  sandboxes_.erase(session.id());
}

void Sandboxes::WhenMade(const Session& keeper, OnMade done) {
  Sandbox& sandbox = SandboxOf(keeper);
  sandbox.waiting.push_back(std::move(done));
  Review(sandbox);
}

std::unique_ptr<Subscription> Sandboxes::Ask(const Session& keeper, uid_t asker,
                                             const wire::SandboxQuery& query,
                                             KeeperChannel::Done done) {
  KeeperChannel& channel = *SandboxOf(keeper).channel;
  const std::string encoded = query.SerializeAsString();
  if (!query.has_status()) return channel.Ask(asker, encoded, kQueryPatience, std::move(done));
  const auto to_send = IsEnding(&keeper) ? std::nullopt : std::optional<std::string_view>(encoded);
  return channel.Ask(asker, to_send, kQueryPatience,
                     [&channel, done = std::move(done)](absl::StatusOr<std::string> answer) {
                       const std::optional<std::string>& last = channel.last_status();
                       done(!answer.ok() && last ? *last : std::move(answer));
                     });
}

Sandboxes::Sandbox& Sandboxes::SandboxOf(const Session& session) {
  const std::string& id = SandboxIdOf(session);
  Sandbox& sandbox = sandboxes_[id];
  if (!sandbox.channel) {
    sandbox.channel =
        std::make_shared<KeeperChannel>(session.share(), [this, id] { OnClient(id); });
  }
  return sandbox;
}

// A new session is reviewed by the Review that called its spawn back, and a recovered one by
// Resume.
void Sandboxes::OnAdded(Session& session, bool /*recovered*/) {
  if (SandboxIdOf(session).empty()) return;
  Sandbox& sandbox = SandboxOf(session);
  if (session.is_keeper()) {
    sandbox.keeper = &session;
  } else {
    sandbox.sessions.insert(&session);
    session.SetKeeperChannel(sandbox.channel);
  }
}

void Sandboxes::OnChange(Session& session) {
  if (SandboxIdOf(session).empty()) return;
  if (session.is_keeper() && session.exited()) fd_store_.Forget(KeeperChannelName(session.id()));
  Review(SandboxOf(session));
}

void Sandboxes::OnRemoved(Session& session) {
  if (SandboxIdOf(session).empty()) return;
  Sandbox& sandbox = SandboxOf(session);
  sandbox.sessions.erase(&session);
  if (session.is_keeper()) {
    sandbox.keeper = nullptr;
    sandbox.idle_timer.reset();
    // Only now, so that the client finds nothing left over.
    absl::Status failure = session.launch_failure();
    failure.Update(SandboxEnded());
    for (const OnMade& done : std::exchange(sandbox.waiting, {})) done(failure);
  }
  if (sandbox.keeper == nullptr && sandbox.sessions.empty()) sandboxes_.erase(SandboxIdOf(session));
}

// Each call that it makes can lead to another Review, but never to a removal.
void Sandboxes::Review(Sandbox& sandbox) {
  Session* keeper = sandbox.keeper;
  const bool starting = keeper != nullptr && keeper->status().state() == wire::STATE_STARTING;
  if (starting || (keeper != nullptr && !keeper->launch_failure().ok())) return;
  if (IsEnding(keeper)) {
    for (Session* session : sandbox.sessions) session->Stop(BecauseOfSandbox());
  }
  for (const OnMade& done : std::exchange(sandbox.waiting, {})) {
    IsEnding(keeper) ? done(SandboxEnded()) : done(keeper);
  }
  if (keeper != nullptr && !keeper->status().removing()) EndIfUnused(sandbox);
}

void Sandboxes::EndIfUnused(Sandbox& sandbox) {
  Session& keeper = *sandbox.keeper;
  const std::chrono::milliseconds idle_time(keeper.spec().keeper().idle_time_ms());
  if (idle_time.count() == 0) {
    const auto first = std::ranges::find_if(sandbox.sessions, [](const Session* session) {
      return session->spec().made_its_sandbox() && !IsForgotten(*session);
    });
    if (first == sandbox.sessions.end()) return keeper.Remove(BecauseOfSandbox());
    if ((*first)->exited()) keeper.Stop(BecauseOfSandbox());
  } else if (keeper.exited() || !std::ranges::all_of(sandbox.sessions, &Session::exited)) {
    sandbox.idle_timer.reset();
  } else if (!sandbox.idle_timer) {
    sandbox.idle_timer =
        keeper.share().After(idle_time, [&keeper] { keeper.Remove(BecauseOfSandbox()); });
  }
}

void Sandboxes::OnClient(const std::string& id) {
  const auto found = sandboxes_.find(id);
  if (found == sandboxes_.end() || found->second.keeper == nullptr || !serve_) return;
  const Sandbox& sandbox = found->second;
  if (!sandbox.keeper->spec().keeper().inner_socket()) return;
  SocketPair pair = MakeSocketPair(SOCK_STREAM).value_or(SocketPair());
  RefuseDescriptors(pair.ours.get());
  if (pair.ours && !serve_(std::move(pair.ours), InnerCaller(*sandbox.keeper))) return;
  sandbox.channel->Send(keeper::Connection{}, pair.theirs.get()).IgnoreError();
}

}  // namespace ptyd
