#include "supervisor/daemon/session/recovery.h"

#include <unistd.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/log.h"
#include "supervisor/daemon/session/describe.h"
#include "supervisor/daemon/session/pipes/pipe_end.h"
#include "supervisor/daemon/storage/stored_names.h"

namespace ptyd {
namespace {

absl::Status ResumeSession(const SessionContext& context, Registry& registry,
                           const ParsedFileName& name, UniqueFd file_fd, StoredFds& stored) {
  PTYD_ASSIGN_OR_RETURN(std::unique_ptr<SessionFile> file,
                        SessionFile::Recover(std::move(file_fd)));
  const stored::Spec& spec = file->spec();
  if (spec.id() != name.id || spec.uid() != name.uid || registry.HasId(spec.id())) {
    return absl::DataLossError("its file is another session's");
  }
  // The number only orders the list, so a wrong or repeated one is no reason to lose the session.
  if (spec.sequence() > INT64_MAX || registry.sessions().contains(spec.sequence())) {
    file->Renumber(registry.NextSequence());
  }
  std::optional<Pty> pty;
  if (file->status().state() != wire::STATE_EXITED) {
    auto master = stored.extract(MasterName(name.id));
    if (!master.empty()) pty = Pty::Recover(std::move(master.mapped()), spec.run_as_uid());
  }
  auto session = std::make_unique<Session>(context, std::move(file), std::move(pty));
  session->Resume(stored);
  registry.Add(std::move(session), /*recovered=*/true);
  return absl::OkStatus();
}

// For a session whose file cannot be read. Only its id and uid are known, from its name in the
// store. Its unit belongs to no session now, and is stopped.
absl::Status AddLostSession(const SessionContext& context, Registry& registry,
                            const ParsedFileName& name) {
  context.fd_store.Forget(FileName(name.id, name.uid));
  if (registry.HasId(name.id)) return absl::AlreadyExistsError("its id is in use");
  stored::Spec spec;
  spec.set_id(name.id);
  spec.set_uid(name.uid);
  spec.set_run_as_uid(name.uid);
  spec.set_sequence(registry.NextSequence());
  stored::Status status;
  status.set_state(wire::STATE_EXITED);
  status.mutable_outcome()->set_result(wire::Outcome::LOST);
  status.mutable_size()->set_cols(kDefaultCols);
  status.mutable_size()->set_rows(kDefaultRows);
  status.set_ended_at_us(UnixMicrosNow());
  status.set_exited_at_monotonic_us(context.shares.Of(name.uid).Now().time_since_epoch().count());

  PTYD_ASSIGN_OR_RETURN(auto file, SessionFile::Create(spec, std::move(status), kKiB));
  file->ring().MarkBreak();
  if (const absl::Status kept = context.fd_store.Keep(FileName(name.id, name.uid), file->fd());
      !kept.ok())
    LogWarning(absl::StrCat("the next daemon will not list ", name.id, ": ", kept.message()));
  const Session& lost =
      registry.Add(std::make_unique<Session>(context, std::move(file), std::nullopt), true);
  const wire::Record end = SessionRecord(wire::Record::END, lost);
  lost.share().tally.Count(end);
  context.audit.Write(end);
  return absl::OkStatus();
}

}  // namespace

void RecoverSessions(const SessionContext& context, Registry& registry, Sandboxes& sandboxes,
                     StoredFds stored) {
  std::vector<ParsedFileName> names;
  for (const auto& [name, fd] : stored) {
    if (std::optional<ParsedFileName> parsed = ParseFileName(name))
      names.push_back(*std::move(parsed));
  }
  std::vector<ParsedFileName> unreadable;
  for (const ParsedFileName& name : names) {
    UniqueFd file = std::move(stored.extract(FileName(name.id, name.uid)).mapped());
    const absl::Status resumed = ResumeSession(context, registry, name, std::move(file), stored);
    if (resumed.ok()) continue;
    LogError(absl::StrCat("session ", name.id, " is lost: ", resumed.message()));
    unreadable.push_back(name);
  }
  // Only now is it known which sequence numbers are free.
  for (const ParsedFileName& name : unreadable) {
    const absl::Status added = AddLostSession(context, registry, name);
    if (!added.ok()) LogError(absl::StrCat("cannot list ", name.id, " as lost: ", added.message()));
  }
  sandboxes.Resume(stored);
  std::map<std::string, SharedFd> strays;
  for (auto& [name, fd] : stored) strays[name] = std::make_shared<const UniqueFd>(std::move(fd));
  if (!strays.empty())
    ForgetAndClose(context.shares.Of(geteuid()), context.fd_store, std::move(strays));
  context.backend.ReleaseStrays();
}

}  // namespace ptyd
