#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "base/status.h"
#include "ptyd/client.h"

namespace ptyd::tools {

struct ExitNotice {
  std::string id;
  std::string owner;
  std::string description;
  // As the agent asked; zero if it did not.
  std::chrono::seconds timeout{0};
  Outcome outcome;
  bool processes_escaped = false;
  uint64_t output_lines = 0;
  // The last one that is not blank.
  std::string last_line;
};

// Follows the session list on a thread of its own, and gives each expected notice exactly once,
// however often the connection breaks. Its connection is always in use, so it also holds the lease.
// Thread-safe.
class ExitWatch {
 public:
  // All are called from any thread.
  struct Listener {
    // Before `on_exit`, with the notice as it would be if the session were lost.
    std::function<void(const ExitNotice&)> on_expected;
    std::function<void(const ExitNotice&)> on_exit;
    std::function<void(const std::string& id)> on_removed;
  };

  // Takes over `client`'s connection until destroyed, and then fires `stop`.
  ExitWatch(const Client& client, std::optional<Lease> lease, Canceller stop, Listener listener);
  ~ExitWatch();

  // `notice` lacks only how the session ended, which it may have done already.
  void Expect(Client& client, ExitNotice notice);

  // Gives the notice now, if one is due. For use before a removal takes the output away.
  void Settle(Client& client, const SessionInfo& session);

 private:
  void Run();
  absl::Status Follow();
  void Handle(const Event& event);
  void Recheck(Client& client, const std::string& id);
  void RecheckAll();
  void Lose(const std::string& id);

  Client client_;
  const std::optional<Lease> lease_;
  const Canceller stop_;
  const Listener listener_;
  std::mutex mutex_;
  std::map<std::string, ExitNotice> expected_;
  std::thread thread_;
};

}  // namespace ptyd::tools
