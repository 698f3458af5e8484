#pragma once

#include <sys/types.h>

#include <cstdint>

#include "proto/ptyd.pb.h"
#include "supervisor/daemon/session/interfaces/audit.h"
#include "supervisor/daemon/storage/session_file.h"

namespace ptyd {

class Session;

// The commands that clients say they run in a session's shell. The last one is in the session's
// file, so any client can wait for it, after a restart too.
//
// Each goes into the history once: when a client tells of its end or, failing that, when the next
// begins or the session ends. Those past the rate of the session's user are only counted.
class ShellCommands {
 public:
  ShellCommands(const Session& session, SessionFile& file, Audit& audit)
      : session_(session), file_(file), audit_(audit) {}

  void Begin(const wire::ShellCommand& asked, uid_t caller);
  // The write that starts `command`, if any, has brought the count of inputs to `inputs`.
  void NoteTyped(const wire::ShellCommand& command, uint64_t inputs);
  void End(const wire::CommandEnd& end);
  // For the session's end, whatever the rate.
  void RecordLast();

 private:
  const wire::ShellCommand& last() const { return file_.status().command(); }
  void RecordWithinRate();

  const Session& session_;
  SessionFile& file_;
  Audit& audit_;
};

}  // namespace ptyd
