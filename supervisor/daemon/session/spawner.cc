#include "supervisor/daemon/session/spawner.h"

#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/random.h"
#include "proto/errors.h"
#include "supervisor/daemon/loop/fd_reserve.h"
#include "supervisor/daemon/session/describe.h"
#include "supervisor/daemon/session/quotas.h"
#include "supervisor/daemon/session/validate.h"
#include "supervisor/daemon/storage/stored_names.h"
#include "supervisor/ipc/launch_messages.h"

namespace ptyd {
namespace {

stored::Status FirstStatus(const wire::Spawn& spawn) {
  stored::Status status;
  status.mutable_size()->set_cols(spawn.has_size() ? spawn.size().cols() : kDefaultCols);
  status.mutable_size()->set_rows(spawn.has_size() ? spawn.size().rows() : kDefaultRows);
  status.mutable_size()->set_width_pixels(spawn.size().width_pixels());
  status.mutable_size()->set_height_pixels(spawn.size().height_pixels());
  status.set_title(spawn.title());
  *status.mutable_annotations() = MergeAnnotations({}, spawn.annotations()).value_or(Annotations());
  // Field by field: a copy of the message would store its unknown fields, of any size.
  if (spawn.has_lease()) {
    status.mutable_lease()->set_token(spawn.lease().token());
    status.mutable_lease()->set_grace_ms(spawn.lease().grace_ms());
    status.mutable_lease()->set_lossless(spawn.lease().lossless());
  }
  return status;
}

// Longer commands take more than a turn of the loop to check, and to store.
constexpr int kMaxStringsOnLoop = 4096;
constexpr size_t kMaxRecordOnLoop = 64 * kKiB;
// About what deciding on a long command and starting it cost, in the Gatekeeper and the launcher.
constexpr Duration kStartTimePerKiB{50};
// systemd visits all of a unit's siblings whenever it starts or stops one.
constexpr size_t kSessionsBeforeParts = 64;

}  // namespace

Spawner::Spawner(const SessionContext& context, Registry& registry, Sandboxes& sandboxes,
                 Gatekeeper& gatekeeper)
    : context_(context),
      registry_(registry),
      sandboxes_(sandboxes),
      gatekeeper_(gatekeeper),
      subscription_(registry.Observe(*this)) {}

void Spawner::Spawn(const Request& request, Done done) {
  const Worker::Job validate = [this, request, done = std::move(done)]() -> Worker::Completion {
    return [this, request, done, valid = ValidateSpawn(request.spawn)] {
      valid.ok() ? AskGatekeeper(request, done) : done(valid);
    };
  };
  if (request.spawn.argv_size() + request.spawn.env_size() <= kMaxStringsOnLoop)
    return validate()();
  context_.shares.Of(request.caller.uid).long_work.Run(validate);
}

void Spawner::AskGatekeeper(const Request& request, const Done& done) {
  if (Session* earlier = FindRepeat(request)) return done(earlier);
  // Not recorded as a denial: a spawn loop could crowd others' records out of the journal.
  if (absl::Status rate = CheckRate(request.caller.uid); !rate.ok()) return done(rate);

  Share& share = context_.shares.Of(request.caller.uid);
  gatekeeper_.Admit(request.caller, request.spawn, [=, this, &share](absl::StatusOr<Grant> grant) {
    const absl::Status verdict = grant.status();
    const auto admitted = std::make_shared<Admitted>();
    if (grant.ok()) admitted->grant = *std::move(grant);
    share.RunInTurn([=, this] {
      if (Session* earlier = FindRepeat(request)) return done(earlier);
      if (!verdict.ok()) return done(Deny(request, verdict));
      MakeFiles(request, admitted, done);
    });
  });
}

void Spawner::MakeFiles(const Request& request, const std::shared_ptr<Admitted>& admitted,
                        const Done& done) {
  const Worker::Job make = [=, this]() -> Worker::Completion {
    const std::string record = std::move(admitted->grant.launch_record);
    absl::StatusOr<CommandFiles> files = CommandFiles::Make(request.spawn, record);
    if (!files.ok()) return [done, cause = files.status()] { done(AsLimitIfExhausted(cause)); };
    admitted->files = *std::move(files);
    return [=, this] { OnFilesMade(request, admitted, done); };
  };
  const size_t bytes = admitted->grant.launch_record.size();
  if (bytes <= kMaxRecordOnLoop) return make()();
  Share& share = context_.shares.Of(request.caller.uid);
  share.long_work.Run(make);
  share.SpendLongWorkTime(kStartTimePerKiB * (bytes / kKiB));
}

void Spawner::OnFilesMade(const Request& request, const std::shared_ptr<Admitted>& admitted,
                          const Done& done) {
  if (Session* earlier = FindRepeat(request)) return done(earlier);
  if (!admitted->grant.keeper) return done(CreateWithinQuotas(request, *admitted, nullptr));
  const absl::StatusOr<Session*> keeper = FindOrStartKeeper(request, admitted->grant);
  if (!keeper.ok()) return done(keeper);
  sandboxes_.WhenMade(**keeper, [=, this](const absl::StatusOr<Session*>& made) {
    if (Session* earlier = FindRepeat(request)) return done(earlier);
    done(made.ok() ? CreateWithinQuotas(request, *admitted, *made) : made);
  });
}

absl::StatusOr<Session*> Spawner::FindOrStartKeeper(const Request& request, const Grant& grant) {
  const Credentials& caller = request.caller;
  if (Session* keeper = sandboxes_.FindKeeper(caller, request.owner, request.spawn)) {
    // Another spawn may have made it while the policy was being asked, or the policy has changed.
    const stored::Spec& made = keeper->spec();
    if (made.profile() == grant.profile && made.run_as_uid() == grant.run_as_uid) return keeper;
    return MakeError(wire::Error::NAME_TAKEN,
                     absl::StrCat("the sandbox ", made.name(), " has another profile or account"));
  }
  if (!caller.sandbox_id.empty()) return SandboxEnded();
  PTYD_RETURN_IF_ERROR(CheckNameIsFree(request));
  const absl::Status room = CheckQuotas(registry_, {caller.uid, request.owner}, grant.quotas, 2);
  if (!room.ok()) return Deny(request, room);

  wire::Spawn spawn;
  spawn.add_argv(kKeeperProgram);
  spawn.set_name(grant.sandbox_name);
  spawn.set_cwd(SandboxDirectoryOf(request.spawn));
  spawn.set_piped_output(true);
  if (const wire::Lease& lease = request.spawn.lease();
      lease.covers_sandbox() && !request.spawn.sandbox().empty()) {
    spawn.mutable_lease()->set_token(lease.token());
    spawn.mutable_lease()->set_grace_ms(lease.grace_ms());
  }
  stored::Spec spec = MakeSpec({caller, request.owner, spawn}, *grant.keeper);
  stored::Keeper& keeper = *spec.mutable_keeper();
  keeper.set_idle_time_ms(static_cast<uint64_t>(grant.keeper->idle_time.count()));
  keeper.set_inner_socket(grant.keeper->inner_socket);
  keeper.set_gid(caller.gid);
  keeper.mutable_groups()->Assign(caller.groups.begin(), caller.groups.end());
  absl::StatusOr<CommandFiles> files = CommandFiles::Make(spawn, grant.keeper->launch_record);
  const absl::StatusOr<Session*> made =
      files.ok() ? Create(spawn, spec, *std::move(files), *grant.keeper) : files.status();
  return made.ok() ? made : AsLimitIfExhausted(made.status());
}

// The check and the session that takes the slot are one step of the loop.
absl::StatusOr<Session*> Spawner::CreateWithinQuotas(const Request& request, Admitted& admitted,
                                                     const Session* keeper) {
  const Grant& grant = admitted.grant;
  const Asker asker{request.caller.uid, request.owner, request.caller.sandbox_id};
  const absl::Status room = CheckQuotas(registry_, asker, grant.quotas);
  if (!room.ok()) return Deny(request, room);
  PTYD_RETURN_IF_ERROR(CheckNameIsFree(request));
  stored::Spec spec = MakeSpec(request, grant);
  if (keeper != nullptr) {
    spec.set_sandbox(keeper->spec().name());
    spec.set_sandbox_id(keeper->id());
    spec.set_made_its_sandbox(request.spawn.sandbox().empty());
  }
  const absl::StatusOr<Session*> session =
      Create(request.spawn, spec, std::move(admitted.files), grant);
  return session.ok() ? session : AsLimitIfExhausted(session.status());
}

absl::Status Spawner::CheckRate(uid_t uid) {
  const HostRules& rules = gatekeeper_.host_rules();
  const TokenBucket::Rate rate{rules.spawns_per_second, static_cast<double>(rules.spawn_burst)};
  Share& share = context_.shares.Of(uid);
  if (rates_[uid].TryTake(share.Now(), rate)) return absl::OkStatus();
  ++share.tally.rate_refusals;
  return MakeError(wire::Error::LIMIT_REACHED,
                   absl::StrCat("spawn rate limit reached: ", rate.per_second,
                                " a second, in bursts of ", rate.burst));
}

Session* Spawner::FindRepeat(const Request& request) const {
  if (request.spawn.token().empty()) return nullptr;
  const Scope scope{request.caller.uid, request.owner, Scope::kCommands, request.caller.sandbox_id};
  return registry_.FindByToken(scope, request.spawn.token());
}

absl::Status Spawner::CheckNameIsFree(const Request& request) const {
  const Scope asker{request.caller.uid, request.owner, Scope::kCommands, request.caller.sandbox_id};
  return registry_.CheckNameIsFree(asker, request.spawn.name());
}

absl::StatusOr<Session*> Spawner::Create(const wire::Spawn& spawn, const stored::Spec& spec,
                                         CommandFiles files, const Grant& grant) {
  // Each read of a pipe first makes room for the most that it could bring.
  const size_t ring_bytes = grant.ring_bytes + (spec.pipes() ? kPipeBytes : 0);
  PTYD_ASSIGN_OR_RETURN(auto file, SessionFile::Create(spec, FirstStatus(spawn), ring_bytes,
                                                       std::move(files.session)));
  std::optional<Pty> pty;
  if (!spec.pipes()) {
    PTYD_ASSIGN_OR_RETURN(pty, Pty::Open(spawn, grant.run_as_uid));
    PTYD_RETURN_IF_ERROR(CheckFdReserve(pty->slave()));
    PTYD_RETURN_IF_ERROR(pty->Resize(file->status().size()));
  }
  auto session = std::make_unique<Session>(context_, std::move(file), std::move(pty));
  const absl::StatusOr<UniqueFd> sandbox = sandboxes_.Connect(*session);
  const absl::Status started =
      sandbox.ok() ? session->Start(grant, files, sandbox->get()) : sandbox.status();
  if (!started.ok()) {
    sandboxes_.Abandon(*session);
    return started;
  }
  starting_[session.get()] = grant.quotas;
  return &registry_.Add(std::move(session), /*recovered=*/false);
}

stored::Spec Spawner::MakeSpec(const Request& request, const Grant& grant) const {
  stored::Spec spec;
  do {
    spec.set_hex(RandomHex(32));
    spec.set_id(SessionIdFor(spec.hex()));
  } while (registry_.HasId(spec.id()));
  spec.set_unit_name(absl::StrCat(grant.unit_prefix, "-", spec.hex(), ".service"));
  spec.set_sequence(registry_.NextSequence());
  spec.set_uid(request.caller.uid);
  spec.set_run_as_uid(grant.run_as_uid);
  spec.set_owner(request.owner);
  spec.set_name(request.spawn.name());
  spec.set_description(request.spawn.description());
  spec.set_profile(grant.profile);
  spec.set_cwd(request.spawn.cwd());
  spec.set_token(request.spawn.token());
  *spec.mutable_limits() = grant.limits;
  *spec.mutable_shared_limits() = grant.shared_limits;
  spec.set_started_at_us(UnixMicrosNow());
  spec.set_recording_bytes(grant.recording_bytes);
  spec.set_recording_required(grant.recording_required);
  spec.set_recording_requested(grant.recording_requested);
  spec.set_piped_output(request.spawn.piped_output());
  spec.set_from_inside(!request.caller.sandbox_id.empty());
  spec.set_hands_over(grant.sandboxed);
  spec.set_in_part(registry_.CountOf(request.caller.uid) >= kSessionsBeforeParts);
  if (grant.follows_ssh_agent) spec.set_ssh_agent_link(request.spawn.ssh_agent_link());
  spec.set_piped_input(request.spawn.piped_input());
  spec.set_pipes(request.spawn.pipes());
  return spec;
}

absl::Status Spawner::Deny(const Request& request, const absl::Status& cause) const {
  wire::Record record = DenialRecord(request.caller.uid, request.owner, cause);
  wire::Session& asked = *record.mutable_session();
  asked.set_name(request.spawn.name());
  asked.set_description(request.spawn.description());
  asked.set_profile(request.spawn.profile());
  asked.set_cwd(request.spawn.cwd());
  CopyBriefArgv(request.spawn.argv(), asked);
  context_.shares.Of(request.caller.uid).tally.Count(record);
  context_.audit.Write(record);
  return AsLimitIfExhausted(cause);
}

void Spawner::OnChange(Session& session) {
  if (session.status().state() == wire::STATE_STARTING) return;
  const auto started = starting_.extract(&session);
  if (!started.empty() && session.launch_failure().ok())
    EvictForQuotas(registry_, session, started.mapped(), context_.fd_store.MostSessions());
}

}  // namespace ptyd
