#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "client/tools/screen_view.h"
#include "ptyd/session.h"

namespace ptyd::tools {

// Of a session in which the shell tool has run a command.
struct ShellState {
  // Empty until a command has changed it.
  std::string cwd;
  // The id of the last one that the agent has had a result of.
  uint64_t command = 0;
  // The agent has not been told how the last command ended.
  bool command_is_open = false;
  // That command's call was cancelled, so it may never have been sent.
  bool cancelled = false;
};

// What the tools remember between calls, and the daemon does not know. Thread-safe; never blocks.
class Ledger {
 public:
  void MarkDeleted(const std::string& owner);
  bool IsDeleted(const std::string& owner) const;

  // The cursor up to which the agent has been given a session's output. It only moves forward.
  uint64_t ReadMark(const std::string& session) const;
  void AdvanceReadMark(const std::string& session, uint64_t cursor);
  // The time up to which the agent has been told, with this session, of hosts that were refused.
  // Returns the mark as it was before.
  WallTime AdvanceRefusalMark(const std::string& session, WallTime time);
  // Unset unless the last output that the agent was given was the screen.
  std::optional<SeenScreen> LastSeenScreen(const std::string& session) const;
  void SetSeenScreen(const std::string& session, std::optional<SeenScreen> screen);
  ShellState Shell(const std::string& session) const;
  void SetShell(const std::string& session, ShellState shell);
  void ForgetSession(const std::string& session);

  // What to tell `owner` if `session` is not found. It outlasts the session, for a while.
  void SetFate(const std::string& owner, const std::string& session, std::string sentence);
  std::string Fate(const std::string& owner, const std::string& session) const;

 private:
  struct SessionFate {
    std::string owner;
    std::string session;
    std::string sentence;
  };

  mutable std::mutex mutex_;
  std::deque<std::string> deleted_owners_;
  std::map<std::string, uint64_t> read_marks_;
  std::map<std::string, WallTime> refusal_marks_;
  std::map<std::string, SeenScreen> seen_screens_;
  std::map<std::string, ShellState> shells_;
  // Newest first.
  std::deque<SessionFate> fates_;
};

}  // namespace ptyd::tools
