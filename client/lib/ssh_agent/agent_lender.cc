#include "client/lib/ssh_agent/agent_lender.h"

#include <unistd.h>

#include <cstdlib>
#include <string>
#include <utility>

#include "base/random.h"
#include "base/session_variables.h"

namespace ptyd::client {
namespace {

// Looking at every link at every spawn would make many spawns slow.
constexpr uint64_t kSpawnsPerCleanUp = 16;

std::filesystem::path OwnAgent() {
  const char* path = secure_getenv(kSshAgentVariable);
  return path == nullptr ? "" : FindAgentSocket(path);
}

// One that does not exist yet keeps its name, since it may be on its way.
std::filesystem::path AgentOf(const wire::Spawn& spawn) {
  const std::string prefix = std::string(kSshAgentVariable) + "=";
  for (const std::string& variable : spawn.env()) {
    if (!variable.starts_with(prefix)) continue;
    const std::filesystem::path named = variable.substr(prefix.size());
    const std::filesystem::path socket = FindAgentSocket(named);
    return socket.empty() ? named : socket;
  }
  return "";
}

}  // namespace

AgentLender::~AgentLender() {
  while (!viewers_.empty()) EndLoan(viewers_.begin()->first);
}

std::optional<wire::Request> AgentLender::OnRequest(const wire::Request& request) {
  if (request.spawn().follow_ssh_agent()) return AddLink(request);
  if (request.watch().viewer() && !request.watch().read_only()) viewers_.try_emplace(request.id());
  if (request.has_cancel()) EndLoan(request.cancel().request());
  const auto typist = viewers_.find(request.write().stream());
  if (typist != viewers_.end() && typist->second) typist->second->Renew();
  return std::nullopt;
}

void AgentLender::OnReply(const wire::Reply& reply) {
  if (const auto spawn = spawns_.extract(reply.id())) return OnSpawned(spawn.mapped(), reply);
  const auto viewer = viewers_.find(reply.id());
  if (viewer == viewers_.end()) return;
  std::optional<Loan>& loan = viewer->second;
  const wire::Session& session = reply.session();
  if (reply.has_session() && session.uid() == geteuid() && !session.has_outcome()) {
    if (std::optional<AgentLink> link = AgentLink::Open(session.ssh_agent_link())) {
      link->KeepFor(session.pid());
      loan = Loan{.link = *std::move(link)};
      loan->Renew();
    }
  }
  if (reply.has_done() && loan) loan->link.Remove();
  if (reply.has_done() || reply.has_error()) EndLoan(reply.id());
}

std::optional<wire::Request> AgentLender::AddLink(const wire::Request& request) {
  if (RandomUint64() % kSpawnsPerCleanUp == 0) AgentLink::RemoveAbandoned();
  const std::optional<AgentLink> link = AgentLink::Create(AgentOf(request.spawn()));
  if (!link) return std::nullopt;
  spawns_.emplace(request.id(), *link);
  wire::Request with_link = request;
  with_link.mutable_spawn()->set_ssh_agent_link(link->path());
  return with_link;
}

// The daemon has no use for the link if the spawn is refused, sandboxed or a repeat.
void AgentLender::OnSpawned(const AgentLink& link, const wire::Reply& reply) {
  const wire::Session& session = reply.session();
  const bool in_use = session.ssh_agent_link() == link.path() && !session.has_outcome();
  in_use ? link.KeepFor(session.pid()) : link.Remove();
}

void AgentLender::EndLoan(uint64_t stream) {
  const auto viewer = viewers_.extract(stream);
  if (viewer && viewer.mapped()) viewer.mapped()->GiveBack();
}

void AgentLender::Loan::Renew() {
  const std::filesystem::path ours = OwnAgent();
  const std::filesystem::path present = link.agent();
  if (ours.empty() || ours == present) return;
  displaced = present;
  lent = ours;
  link.PointAt(ours);
}

void AgentLender::Loan::GiveBack() const {
  if (lent.empty() || link.agent() != lent) return;
  for (const std::filesystem::path& earlier : {displaced, link.first_agent()}) {
    const std::filesystem::path socket = FindAgentSocket(earlier);
    if (!socket.empty()) return link.PointAt(socket);
  }
}

}  // namespace ptyd::client
