#pragma once

#include <sys/wait.h>

#include <csignal>

#include "ptyd/session.h"

namespace ptyd::json {

// Has nothing that a session can lack.
inline SessionInfo BareSession() { return {.id = "pty_0000abcd"}; }

// No two numbers are equal, so that a field cannot pass for another.
inline SessionInfo LiveSession() {
  using namespace std::chrono_literals;
  return {.id = "pty_3fa85f64",
          .unit_name = "pty-3fa85f64.service",
          .name = "build",
          .title = "Café\xff",
          .uid = 1000,
          .run_as_uid = 1001,
          .owner = "agent",
          .profile = "default",
          .argv = {"make", "-j", "2"},
          .argv_cut = true,
          .cwd = "/src",
          .pid = 42,
          .size = {.cols = 80, .rows = 24},
          .cursor = 900,
          .first_cursor = 100,
          .state = SessionState::kRunning,
          .frozen = true,
          .started_at = WallTime(5s),
          .usage = {.cpu = 7us, .peak_memory_bytes = 4096},
          .limits = {.timeout = 9s, .memory_bytes = 8192, .tasks = 64, .cpu_percent = 150},
          .activity = Activity{.foreground_pid = 43,
                               .foreground_program = "sudo",
                               .busy = true,
                               .password_prompt = true,
                               .waiting_for_input = Activity::Waiting::kYes},
          .annotations = {{"agent.description", "Builds it"}},
          .viewers = 3,
          .leased = true};
}

inline SessionInfo StoppedSession() {
  SessionInfo session = BareSession();
  session.name = "server";
  session.state = SessionState::kExited;
  session.outcome = {Outcome::Result::kStopped, CLD_KILLED, SIGTERM};
  session.stopper = {.kind = Stopper::Kind::kUser, .uid = 1002};
  session.ended_at = WallTime(std::chrono::seconds(6));
  session.recorded = session.processes_escaped = true;
  return session;
}

inline SessionInfo TimedOutSession() {
  SessionInfo session = BareSession();
  session.state = SessionState::kExited;
  session.outcome = {Outcome::Result::kTimeout, CLD_EXITED, 7};
  session.stopper = {.kind = Stopper::Kind::kManager};
  return session;
}

}  // namespace ptyd::json
