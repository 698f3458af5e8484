#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>

#include "client/lib/ssh_agent/agent_link.h"
#include "proto/ptyd.pb.h"

namespace ptyd::client {

// Lends this process's ssh agent to the sessions that one connection views. It looks at the
// connection's traffic on the daemon's host: in the client, or in the bridge for one that is
// remote. So it has the user's rights, and the agent that ssh forwarded for this very connection.
//
//   a spawn that asks for it            gets an AgentLink
//   a viewer comes, or types            the link is pointed at this process's agent
//   the viewer or its connection goes   the link goes back to an earlier agent, if one still exists
//
// Typing counts because another viewer may have been cut off with no chance to give the link back.
class AgentLender {
 public:
  AgentLender() = default;
  AgentLender(const AgentLender&) = delete;
  AgentLender& operator=(const AgentLender&) = delete;
  ~AgentLender();

  // Before it is sent. Gives what to send in its place, if that differs.
  std::optional<wire::Request> OnRequest(const wire::Request& request);
  void OnReply(const wire::Reply& reply);

 private:
  struct Loan {
    AgentLink link;
    // Our agent, and the one whose place it took.
    std::filesystem::path lent;
    std::filesystem::path displaced;

    void Renew();
    void GiveBack() const;
  };

  std::optional<wire::Request> AddLink(const wire::Request& request);
  void OnSpawned(const AgentLink& link, const wire::Reply& reply);
  void EndLoan(uint64_t stream);

  // By request id: spawns that await their answer, and viewers. A viewer has no loan until the
  // daemon has described its session.
  std::map<uint64_t, AgentLink> spawns_;
  std::map<uint64_t, std::optional<Loan>> viewers_;
};

}  // namespace ptyd::client
