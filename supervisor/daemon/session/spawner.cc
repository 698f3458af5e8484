#include "supervisor/daemon/session/spawner.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "base/random.h"
#include "proto/errors.h"
#include "supervisor/daemon/loop/fd_reserve.h"
#include "supervisor/daemon/session/describe.h"
#include "supervisor/daemon/session/quotas.h"
#include "supervisor/daemon/session/validate.h"
#include "supervisor/daemon/storage/encoded_fields.h"
#include "supervisor/daemon/storage/stored_names.h"

namespace ptyd {
namespace {

stored::Status FirstStatus(const wire::Spawn& spawn) {
  stored::Status status;
  status.mutable_size()->set_cols(spawn.has_size() ? spawn.size().cols() : kDefaultCols);
  status.mutable_size()->set_rows(spawn.has_size() ? spawn.size().rows() : kDefaultRows);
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

// Longer commands take more than a turn of the loop to check and encode.
constexpr int kMaxStringsOnLoop = 4096;

absl::StatusOr<std::shared_ptr<const std::string>> ValidateAndEncodeArgv(const wire::Spawn& spawn) {
  PTYD_RETURN_IF_ERROR(ValidateSpawn(spawn));
  return std::make_shared<const std::string>(EncodeArgv(spawn.argv()));
}

}  // namespace

Spawner::Spawner(const SessionContext& context, Registry& registry, Gatekeeper& gatekeeper)
    : context_(context),
      registry_(registry),
      gatekeeper_(gatekeeper),
      subscription_(registry.Observe(*this)) {}

void Spawner::Spawn(const Request& request, Done done) {
  const Worker::Job prepare = [this, request, done = std::move(done)]() -> Worker::Completion {
    return [this, request, done, argv = ValidateAndEncodeArgv(request.spawn)] {
      if (!argv.ok()) return done(argv.status());
      AskGatekeeper(request, *argv, done);
    };
  };
  if (request.spawn.argv_size() + request.spawn.env_size() <= kMaxStringsOnLoop) return prepare()();
  context_.shares.Of(request.caller.uid).long_work.Run(prepare);
}

void Spawner::AskGatekeeper(const Request& request,
                            const std::shared_ptr<const std::string>& encoded_argv,
                            const Done& done) {
  if (Session* earlier = FindRepeat(request)) return done(earlier);
  // Not recorded as a denial: a spawn loop could crowd others' records out of the journal.
  if (absl::Status rate = CheckRate(request.caller.uid); !rate.ok()) return done(rate);

  Share& share = context_.shares.Of(request.caller.uid);
  gatekeeper_.Admit(request.caller, request.spawn, [=, this, &share](absl::StatusOr<Grant> grant) {
    share.RunInTurn([=, this, grant = std::move(grant)] {
      done(CreateIfAdmitted(request, *encoded_argv, grant));
    });
  });
}

absl::StatusOr<Session*> Spawner::CreateIfAdmitted(const Request& request,
                                                   std::string_view encoded_argv,
                                                   const absl::StatusOr<Grant>& grant) {
  if (Session* earlier = FindRepeat(request)) return earlier;
  // The check and the session that takes the slot are one step of the loop.
  const absl::Status admitted =
      grant.ok() ? CheckQuotas(registry_, request.caller.uid, request.owner, grant->quotas)
                 : grant.status();
  if (!admitted.ok()) {
    RecordDenial(request, admitted);
    return AsLimitIfExhausted(admitted);
  }
  const absl::StatusOr<Session*> session = Create(request, encoded_argv, *grant);
  return session.ok() ? session : AsLimitIfExhausted(session.status());
}

absl::Status Spawner::CheckRate(uid_t uid) {
  const HostRules& rules = gatekeeper_.host_rules();
  const TokenBucket::Rate rate{rules.spawns_per_second, static_cast<double>(rules.spawn_burst)};
  if (rates_[uid].TryTake(context_.shares.Of(uid).Now(), rate)) return absl::OkStatus();
  return MakeError(wire::Error::LIMIT_REACHED,
                   absl::StrCat("spawn rate limit reached: ", rate.per_second,
                                " a second, in bursts of ", rate.burst));
}

Session* Spawner::FindRepeat(const Request& request) const {
  if (request.spawn.token().empty()) return nullptr;
  for (Session* session : registry_.Select({request.caller.uid, request.owner})) {
    if (session->spec().token() == request.spawn.token()) return session;
  }
  return nullptr;
}

absl::StatusOr<Session*> Spawner::Create(const Request& request, std::string_view encoded_argv,
                                         const Grant& grant) {
  const std::string& name = request.spawn.name();
  for (const Session* other : registry_.Select({request.caller.uid})) {
    if (!name.empty() && other->spec().name() == name && other->spec().owner() == request.owner &&
        !other->exited()) {
      return MakeError(wire::Error::NAME_TAKEN,
                       absl::StrCat("the name ", name, " is taken by ", other->id()));
    }
  }
  PTYD_ASSIGN_OR_RETURN(auto file,
                        SessionFile::Create(MakeSpec(request, grant), FirstStatus(request.spawn),
                                            grant.ring_bytes, encoded_argv));
  PTYD_ASSIGN_OR_RETURN(Pty pty, Pty::Open(request.spawn, grant.run_as_uid));
  PTYD_RETURN_IF_ERROR(CheckFdReserve(pty.slave()));
  PTYD_RETURN_IF_ERROR(pty.Resize(file->status().size()));
  auto session = std::make_unique<Session>(context_, std::move(file), std::move(pty));
  PTYD_RETURN_IF_ERROR(session->Start(grant));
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
  spec.set_profile(grant.profile);
  spec.set_cwd(request.spawn.cwd());
  spec.set_token(request.spawn.token());
  *spec.mutable_limits() = grant.limits;
  *spec.mutable_shared_limits() = grant.shared_limits;
  spec.set_started_at_us(UnixMicrosNow());
  spec.set_recording_bytes(grant.recording_bytes);
  spec.set_recording_required(grant.recording_required);
  spec.set_piped_input(request.spawn.piped_input());
  return spec;
}

void Spawner::RecordDenial(const Request& request, const absl::Status& cause) const {
  wire::Record record = DenialRecord(request.caller.uid, request.owner, cause);
  wire::Session& asked = *record.mutable_session();
  asked.set_name(request.spawn.name());
  asked.set_profile(request.spawn.profile());
  asked.set_cwd(request.spawn.cwd());
  CopyBriefArgv(request.spawn.argv(), asked);
  context_.audit.Write(record);
}

void Spawner::OnChange(Session& session) {
  if (session.status().state() == wire::STATE_STARTING) return;
  const auto started = starting_.extract(&session);
  if (!started.empty() && session.launch_failure().ok())
    EvictForQuotas(registry_, session, started.mapped());
}

}  // namespace ptyd
