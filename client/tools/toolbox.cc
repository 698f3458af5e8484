#include "client/tools/toolbox.h"

#include <algorithm>
#include <future>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/tools/compact.h"
#include "client/tools/environment.h"
#include "client/tools/errors.h"
#include "client/tools/results.h"

namespace ptyd::tools {
namespace {

struct Tool {
  std::string_view name;
  absl::StatusOr<Json> (*run)(const ToolCall&, const Json&);
};

constexpr Tool kTools[] = {{"shell", ShellTool}, {"spawn", SpawnTool}, {"write", WriteTool},
                           {"read", ReadTool},   {"list", ListTool},   {"kill", KillTool}};

const Tool* FindTool(std::string_view name) {
  const Tool* tool = std::ranges::find(kTools, name, &Tool::name);
  return tool == std::end(kTools) ? nullptr : tool;
}

SpawnOptions SpawnDefaults(const Client& client, const ToolboxOptions& options) {
  const bool inside = !client.server().sandbox_id.empty();
  return {.env = AgentEnvironment(client, options.pass_env),
          .clean_env = true,
          .profile = inside && options.profile_is_default ? "" : options.profile,
          .lease = options.keep ? std::nullopt : std::optional(client.NewLease()),
          .sandbox = options.sandbox,
          .record = options.record};
}

}  // namespace

absl::StatusOr<std::unique_ptr<Toolbox>> Toolbox::Connect(const Endpoint& endpoint,
                                                          const ToolboxOptions& options,
                                                          ExitListener on_exit) {
  PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect({.endpoint = endpoint,
                                                        .reconnect_timeout = kReconnectTimeout}));
  PTYD_ASSIGN_OR_RETURN(Whereabouts whereabouts,
                        FindWhereabouts(client, SpawnDefaults(client, options)));
  PTYD_ASSIGN_OR_RETURN(Canceller stop, Canceller::Create());
  PTYD_ASSIGN_OR_RETURN(Client prototype, client.Clone(""));
  // The connection goes to the thread of `exits_`. Dropping `client` here does not touch it.
  return std::make_unique<Toolbox>(client, std::move(prototype), std::move(stop), options,
                                   std::move(whereabouts), std::move(on_exit));
}

Toolbox::Toolbox(const Client& client, Client prototype, Canceller stop,
                 const ToolboxOptions& options, Whereabouts whereabouts, ExitListener on_exit)
    : style_(options.compact ? Style::kCompact : Style::kJson),
      spawn_defaults_(SpawnDefaults(client, options)),
      sandboxes_(std::move(whereabouts), options.keep_sandbox),
      pool_(std::move(prototype)),
      slots_(options.limits),
      exits_(client, spawn_defaults_.lease, std::move(stop), ListenerFor(std::move(on_exit))) {}

ExitWatch::Listener Toolbox::ListenerFor(ExitListener on_exit) {
  const auto tell = [this, on_exit = std::move(on_exit)](const ExitNotice& notice, bool due) {
    if (ledger_.IsDeleted(notice.owner)) return;
    Json json = NoticeJson(notice);
    if (style_ == Style::kCompact) json["text"] = CompactText(json);
    on_exit(notice.owner, std::move(json), due);
  };
  return {.on_expected = [tell](const ExitNotice& notice) { tell(notice, /*due=*/false); },
          .on_exit = [tell](const ExitNotice& notice) { tell(notice, /*due=*/true); },
          .on_removed = [this](const std::string& id) { ledger_.ForgetSession(id); }};
}

bool Toolbox::HasTool(std::string_view name) const {
  return FindDefinition(style_, name) != nullptr;
}

std::string Toolbox::ToolNames() const {
  const auto name_of = [](std::string* out, const ToolDefinition& tool) { *out += tool.name; };
  return absl::StrJoin(ToolsOf(style_), ", ", name_of);
}

// Some hosts never show a server's instructions to the model.
Json Toolbox::Definitions() const {
  Json definitions = ToolDefinitions(style_);
  for (Json& tool : definitions) {
    if (whereabouts().empty() || tool["name"] != "spawn") continue;
    tool["description"] = absl::StrCat(tool["description"].get<std::string>(), " ", whereabouts());
  }
  return definitions;
}

absl::StatusOr<Json> Toolbox::Run(std::string_view name, const Json& arguments,
                                  const Caller& caller) {
  const Tool* tool = FindTool(name);
  if (!HasTool(name) || caller.owner.empty()) return absl::InternalError("no such tool or owner");
  const CallOptions options = {
      .owner = caller.owner, .timeout = kAnswerTimeout, .canceller = caller.canceller};
  PTYD_ASSIGN_OR_RETURN(const ClientPool::Loan client, pool_.Borrow(options));
  const ToolCall call = {
      .shared = {style_, spawn_defaults_, sandboxes_, slots_, ledger_, turns_, exits_, searches_},
      .caller = caller,
      .client = *client};
  PTYD_RETURN_IF_ERROR(call.CheckOwner());
  absl::StatusOr<Json> result = tool->run(call, arguments);
  // If the owner was deleted meanwhile, say that, and not whichever error it led to.
  PTYD_RETURN_IF_ERROR(call.CheckOwner());
  if (!result.ok()) return ExplainAbsence(result.status(), arguments, caller);
  return result;
}

// "Not found" alone would have the agent doubt an id that it was given.
absl::Status Toolbox::ExplainAbsence(const absl::Status& failure, const Json& arguments,
                                     const Caller& caller) const {
  const Json& id = Member(arguments, "id");
  if (GetErrorReason(failure) != ErrorReason::kSessionNotFound || !id.is_string()) return failure;
  const std::string fate = ledger_.Fate(caller.owner, id.get<std::string>());
  return fate.empty() ? failure : Refusal(absl::StrCat(MessageForModel(failure), " ", fate));
}

std::string Toolbox::LatestLine(const Caller& caller) {
  const absl::StatusOr<ClientPool::Loan> client = pool_.Borrow(
      {.owner = caller.owner, .timeout = kAnswerTimeout, .canceller = caller.canceller});
  return client.ok() ? caller.awaited.LatestLine(**client) : "";
}

absl::Status Toolbox::RemoveSessionsOf(const std::string& owner) {
  absl::Status status =
      RemoveIf([&](const SessionInfo& session) { return session.owner == owner; });
  status.Update(RemoveSandboxes(owner));
  return status;
}

absl::Status Toolbox::RemoveLeasedSessions() {
  if (!spawn_defaults_.lease) return absl::OkStatus();
  absl::Status status =
      RemoveIf([this](const SessionInfo& session) { return slots_.StartedHere(session); });
  status.Update(RemoveSandboxes(std::nullopt));
  return status;
}

absl::Status Toolbox::RemoveSandboxes(const std::optional<std::string>& owner) {
  PTYD_ASSIGN_OR_RETURN(const ClientPool::Loan client, pool_.Borrow({.timeout = kAnswerTimeout}));
  return sandboxes_.Remove(*client, owner);
}

absl::Status Toolbox::RemoveIf(const std::function<bool(const SessionInfo&)>& selected) {
  PTYD_ASSIGN_OR_RETURN(ClientPool::Loan client, pool_.Borrow({.timeout = kAnswerTimeout}));
  PTYD_ASSIGN_OR_RETURN(const std::vector<SessionInfo> sessions, client->List());
  client.reset();
  // Side by side, because each can take the whole grace time.
  std::vector<std::future<absl::Status>> removals;
  for (const SessionInfo& session : sessions) {
    if (!selected(session)) continue;
    removals.push_back(std::async(std::launch::async, [&] { return RemoveOne(session); }));
  }
  absl::Status status;
  for (std::future<absl::Status>& removal : removals) status.Update(removal.get());
  return status;
}

absl::Status Toolbox::RemoveOne(const SessionInfo& session) {
  PTYD_ASSIGN_OR_RETURN(const ClientPool::Loan client, pool_.Borrow({.timeout = kAnswerTimeout}));
  const absl::Status status = client->Remove(session.id);
  return GetErrorReason(status) == ErrorReason::kSessionNotFound ? absl::OkStatus() : status;
}

}  // namespace ptyd::tools
