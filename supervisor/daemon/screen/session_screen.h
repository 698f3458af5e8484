#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <string>

#include "base/status.h"
#include "supervisor/daemon/loop/loop.h"
#include "supervisor/daemon/screen/answerer.h"
#include "supervisor/daemon/screen/process.h"
#include "supervisor/daemon/session/session.h"

namespace ptyd::screen {

// The daemon's side of one session's screen. It starts ptyd-screen when there is a need, feeds it
// from the ring without ever holding the command up, and replaces it if it dies or hangs.
//
// The process's CPU time is the owner's helper time. While that is used up the screen falls behind
// the output, and may miss some of it.
class SessionScreen {
 public:
  using Done = std::function<void(absl::StatusOr<wire::Snapshot>)>;

  SessionScreen(Undertaker& undertaker, Session& session);

  void OnOutput();
  void OnResize();
  // An ended session keeps its process for a while, and only if no new one could draw the same
  // screen.
  void RestIfDone();
  // Fails the requests that are open.
  void Abandon(const absl::Status& cause);

  void Snapshot(Share& asker, const std::string& query, Done done);
  Answerer& answerer() { return answerer_; }

 private:
  // Each of these is sent when the output up to `cursor` has been.
  struct Resizing {
    uint64_t cursor = 0;
    wire::Size size;
  };
  struct Request {
    uint64_t cursor = 0;
    Share* asker = nullptr;
    std::string query;
    Done done;
  };

  bool FoundEscape();
  void PumpSoon();
  void PumpAfter(Duration delay);
  void Pump();
  absl::Status ClaimCells();
  absl::Status StartProcess();
  bool SendNext();
  bool SendOutput(uint64_t limit);
  bool SendSize(const wire::Size& size);

  void OnReady();
  absl::Status ReceiveWaiting();
  absl::Status Handle(const Message& message);
  absl::Status TakeSnapshotPart(const Message& message);
  void StoreCheckpoint();

  bool Owed() const { return taken_ < sent_ || drawing_; }
  bool HasUnsentRequest() const { return !drawing_ && !requests_.empty(); }
  void WatchDeadline();
  void WatchCpuTime();
  void Replace(const absl::Status& cause);
  void StopProcess();

  Share& share_;
  Undertaker& undertaker_;
  Session& session_;
  Answerer answerer_;
  std::string checkpoint_;

  // Before a process is needed: how far the output is known to hold no ESC.
  uint64_t searched_;
  bool needed_ = false;
  // Unless this is set, the ring gives the true screen at the present size, if it is whole.
  bool resized_;

  // It does not shrink with the screen, because the heap does not.
  Allowance::Claim cells_;
  std::unique_ptr<Process> process_;
  // The ends of the output that it has been sent and has taken in.
  uint64_t sent_ = 0;
  uint64_t taken_ = 0;
  std::deque<Resizing> resizings_;
  std::deque<Request> requests_;
  // The first of them has been sent.
  bool drawing_ = false;
  std::string snapshot_;

  // Processes lost since one last caught up.
  int failures_ = 0;
  // The last process was ended for its CPU time, so the next is not given the same output.
  bool output_too_costly_ = false;
  bool heard_from_ = false;
  std::unique_ptr<Subscription> pump_timer_;
  std::unique_ptr<Subscription> restart_timer_;
  std::unique_ptr<Subscription> deadline_timer_;
  std::unique_ptr<Subscription> cpu_timer_;
  std::unique_ptr<Subscription> rest_timer_;
};

}  // namespace ptyd::screen
