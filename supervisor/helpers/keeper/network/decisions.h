#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "proto/sandbox.pb.h"
#include "supervisor/helpers/keeper/sandbox_log.h"
#include "supervisor/ipc/host_name.h"

namespace ptyd::network {

// The rule that decides about a host, and that in words. proto/sandbox.proto lists the rules.
struct Reason {
  std::string rule;
  std::string text;
  // A person could allow it.
  bool answerable = false;
};

// Tells people what was decided: in the log, whose lines proto/sandbox.proto describes; in the
// journal; and in the sandbox's status, which has the latest refusals.
class Decisions {
 public:
  explicit Decisions(SandboxLog& log) : log_(log) {}

  void Note(std::string_view verdict, const Destination& destination, const Reason& reason);
  void NoteClosed(const Destination& destination, const std::string& rule, uint64_t sent,
                  uint64_t received);
  void NoteRefusal(const Destination& destination, const Reason& reason);
  void NoteAnswer(const Destination& destination, bool allow, uid_t uid);

  void Describe(wire::Reach& reach) const;

 private:
  struct Refusal {
    Destination destination;
    Reason reason;
    uint64_t count = 0;
    int64_t last_us = 0;
    TimePoint logged_at;
  };

  void WriteLine(std::string_view verdict, const Destination& destination, const std::string& rule,
                 const std::string& rest);
  Refusal TakeRefusal(const Destination& destination);

  SandboxLog& log_;
  std::deque<Refusal> refusals_;
};

// `text` with "?" for each byte that is not printable ASCII, cut to `limit`.
std::string Printable(std::string_view text, size_t limit);

}  // namespace ptyd::network
