#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"
#include "client/tools/json.h"
#include "client/tools/toolbox.h"

namespace ptyd::mcp {

// MCP has no message that reaches a model unasked, so notices wait for the owner's next result.
// Thread-safe.
class Mailbox {
 public:
  void Put(const std::string& owner, tools::Json notice);
  std::vector<tools::Json> Take(const std::string& owner);

 private:
  std::mutex mutex_;
  std::deque<std::pair<std::string, tools::Json>> held_;
};

// Most hosts start a server for each chat. Codex starts one for all its chats in a directory, and
// says when each is closed. A Chat is all that a server of its own would give it: sessions, limits,
// sandboxes and notices, and their removal at the end. Thread-safe.
class Chat {
 public:
  // Makes a toolbox whose notices go to that mailbox.
  using Connector = std::function<absl::StatusOr<std::unique_ptr<tools::Toolbox>>(Mailbox&)>;

  explicit Chat(Connector connect) : connect_(std::move(connect)) {}

  // Connects at the first use, so a chat that calls no tool costs the daemon nothing. Blocks.
  absl::StatusOr<tools::Toolbox*> Tools();
  Mailbox& mailbox() { return mailbox_; }

  // Removes the sessions and sandboxes that are not to be kept. No call may be under way.
  absl::Status End();

 private:
  const Connector connect_;
  Mailbox mailbox_;
  std::mutex mutex_;
  // Last, because its thread uses the mailbox.
  std::unique_ptr<tools::Toolbox> toolbox_;
};

}  // namespace ptyd::mcp
