#include "client/tools/sandboxes.h"

#include <functional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/random.h"
#include "client/tools/errors.h"
#include "client/tools/sandbox_notes.h"
#include "proto/features.h"

namespace ptyd::tools {
namespace {

constexpr size_t kSandboxInstanceDigits = 16;

bool IsInside(const Client& client) { return !client.server().sandbox_id.empty(); }

// Which profile applies does not depend on the command.
absl::StatusOr<Explanation> ExplainProfile(Client& client, const SpawnOptions& options) {
  return client.Explain({.argv = {"sh"},
                         .clean_env = true,
                         .cwd = "/",
                         .profile = options.profile,
                         .sandbox = options.sandbox});
}

}  // namespace

absl::StatusOr<Whereabouts> FindWhereabouts(Client& client, const SpawnOptions& defaults) {
  if (IsInside(client)) {
    // The sandbox has another owner than the sessions that are started from inside it.
    PTYD_ASSIGN_OR_RETURN(const SandboxStatus status,
                          client.With({.owner = ""}).DescribeSandbox(client.server().sandbox_id));
    return Whereabouts{"You and your commands run in one sandbox. " + DescribeView(status)};
  }
  const absl::StatusOr<Explanation> explanation = ExplainProfile(client, defaults);
  if (GetErrorReason(explanation.status()) == ErrorReason::kUnsupported)
    return explanation.status();
  // Any other failure is for a spawn to report, as it is without a sandbox.
  if (!explanation.ok() || explanation->profile.empty()) return Whereabouts{};
  return Whereabouts{ForecastView(*explanation, /*named=*/!defaults.sandbox.empty()),
                     explanation->repository_sandbox};
}

Sandboxes::Sandboxes(Whereabouts whereabouts, bool keep)
    : description_(std::move(whereabouts.description)),
      keep_(keep),
      instance_(keep ? "" : RandomHex(kSandboxInstanceDigits)),
      repository_(whereabouts.repository) {}

absl::StatusOr<bool> Sandboxes::ProjectIsRepository(Client& client, const SpawnOptions& options) {
  if (const std::scoped_lock lock(mutex_); repository_) return *repository_;
  PTYD_ASSIGN_OR_RETURN(const Explanation explanation, ExplainProfile(client, options));
  const std::scoped_lock lock(mutex_);
  if (!explanation.profile.empty()) repository_ = explanation.repository_sandbox;
  return explanation.repository_sandbox;
}

absl::Status Sandboxes::Place(Client& client, const std::string& project, SpawnOptions& options) {
  if (IsInside(client) || !client.server().Has(feature::kSharedSandboxes)) return absl::OkStatus();
  if (options.sandbox.empty()) {
    PTYD_ASSIGN_OR_RETURN(const bool repository, ProjectIsRepository(client, options));
    if (!repository) return absl::OkStatus();
    const size_t hash = std::hash<std::string>()(
        absl::StrCat(instance_, "\n", client.owner(), "\n", options.profile, "\n", project));
    options.sandbox = absl::StrFormat("mcp-%08x", static_cast<uint32_t>(hash));
  }
  if (options.lease) options.lease->covers_sandbox = !keep_;
  // An empty one would leave the choice to `workdir` after all.
  if (project.empty()) return Refusal("The project's directory no longer exists. Tell the user.");
  options.sandbox_directory = project;
  // Before the spawn, which can make the sandbox and still fail.
  const std::scoped_lock lock(mutex_);
  placed_.try_emplace({client.owner(), options.sandbox});
  return absl::OkStatus();
}

absl::Status Sandboxes::Blame(const absl::Status& failure, Client& client,
                              const SpawnOptions& options) const {
  const ErrorReason reason = GetErrorReason(failure);
  if (reason != ErrorReason::kCommandNotFound && reason != ErrorReason::kBadDirectory &&
      reason != ErrorReason::kCannotExecute) {
    return failure;
  }
  std::string description = description_;
  if (!options.sandbox_directory.empty()) {
    const absl::StatusOr<SandboxStatus> status = client.DescribeSandbox(options.sandbox);
    if (status.ok()) description = "Commands run in one sandbox. " + DescribeView(*status);
  }
  if (description.empty()) return failure;
  return Refusal(absl::StrCat(MessageForModel(failure), " ", description));
}

std::optional<SandboxStatus> Sandboxes::Introduce(Client& client, const SessionInfo& session) {
  {
    const std::scoped_lock lock(mutex_);
    const auto placed = placed_.find({session.owner, session.sandbox});
    if (placed == placed_.end() || placed->second == session.sandbox_id) return std::nullopt;
    placed->second = session.sandbox_id;
  }
  absl::StatusOr<SandboxStatus> status = client.DescribeSandbox(session.sandbox_id);
  return status.ok() ? std::optional(*std::move(status)) : std::nullopt;
}

absl::Status Sandboxes::Remove(const Client& client, const std::optional<std::string>& owner) {
  std::vector<std::pair<std::string, std::string>> gone;
  {
    const std::scoped_lock lock(mutex_);
    for (const auto& entry : placed_) {
      if (!owner || entry.first.first == *owner) gone.push_back(entry.first);
    }
    for (const auto& key : gone) placed_.erase(key);
  }
  absl::Status status;
  if (keep_) return status;
  for (const auto& [its_owner, name] : gone) {
    const absl::Status removed = client.With({.owner = its_owner}).RemoveSandbox(name);
    if (GetErrorReason(removed) != ErrorReason::kSessionNotFound) status.Update(removed);
  }
  return status;
}

}  // namespace ptyd::tools
