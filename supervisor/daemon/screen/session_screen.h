#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <string>

#include "base/status.h"
#include "supervisor/daemon/loop/loop.h"
#include "supervisor/daemon/screen/answerer.h"
#include "supervisor/daemon/screen/helper.h"
#include "supervisor/daemon/screen/process.h"
#include "supervisor/daemon/screen/size_history.h"
#include "supervisor/daemon/session/session.h"

namespace ptyd::screen {

// The daemon's side of one session's screen. It starts a ptyd-screen, the helper, when there is a
// need, feeds it from the ring without ever holding the command up, and replaces it if it fails.
//
//   State     Ends when                                                      Next
//   idle      the output has an ESC, or a snapshot is asked for              running
//   running   the helper dies, hangs or breaks the protocol                  waiting
//             the session has ended, or its owner's screens are too large    idle
//   waiting   a delay passes that doubles each time, or a snapshot is asked  running
//
// A new helper is fed all that the ring still holds, at the sizes that it was written for, so a
// failure loses nothing while the ring is whole. Helpers that fail again and again are spared the
// old output, and then snapshots fail.
//
// The helper's CPU time is charged to the owner's Share. While that is used up, the screen falls
// behind the output, and may miss some of it.
class SessionScreen {
 public:
  using Done = std::function<void(absl::StatusOr<wire::Snapshot>)>;

  SessionScreen(ProcessStarter& starter, Session& session);

  void OnOutput();
  void OnResize();
  // Once the session has ended, its helper is stopped: at once if a new one could draw the same
  // screen from the ring, and otherwise after a while.
  void StopHelperIfDone();
  // Stops the helper, and fails the snapshots that are waiting.
  void Abandon(const absl::Status& cause);

  void Snapshot(Share& asker, const std::string& query, Done done);
  Answerer& answerer() { return answerer_; }
  const SizeHistory& sizes() const { return sizes_; }

 private:
  // It is sent when the output up to `cursor` has been.
  struct Request {
    uint64_t cursor = 0;
    Share* asker = nullptr;
    std::string query;
    Done done;
  };

  bool FoundEscape();
  // Pumping is sending the helper all that is due and fits, after starting it if need be.
  void PumpSoon();
  void PumpAfter(Duration delay);
  void Pump();
  absl::Status ClaimCells(const SizeChange& size);
  absl::Status StartHelper();
  bool SendNext();
  bool SendOutput(uint64_t limit);
  bool SendSize(const SizeChange& size);

  void OnReady();
  absl::Status ReceiveWaiting();
  absl::Status CheckPosition(const Position& position) const;
  absl::Status Handle(const Checkpoint& checkpoint);
  absl::Status Handle(const Progress& progress);
  absl::Status Handle(const SnapshotPart& part);
  void StoreCheckpoint();

  bool HelperHasWork() const { return taken_ < sent_ || drawing_; }
  bool HasUnsentRequest() const { return !drawing_ && !requests_.empty(); }
  void WatchDeadline();
  void WatchCpuTime();
  void Replace(const absl::Status& cause);
  void StopHelper();

  Share& share_;
  ProcessStarter& starter_;
  Session& session_;
  Answerer answerer_;
  std::string checkpoint_;

  // Before a helper is needed: how far the output is known to hold no ESC.
  uint64_t searched_;
  bool needed_ = false;
  SizeHistory sizes_;

  // The owner's memory for this screen. It does not shrink with the screen, as the heap does not.
  Allowance::Claim cells_;
  std::unique_ptr<Helper> helper_;
  // The ends of the output that it has been sent and has taken in.
  uint64_t sent_ = 0;
  uint64_t taken_ = 0;
  std::deque<SizeChange> resizings_;
  std::deque<Request> requests_;
  // The first of `requests_` has been sent, and `snapshot_` has the parts that have come back.
  bool drawing_ = false;
  std::string snapshot_;

  // Helpers lost since one last caught up.
  int failures_ = 0;
  // The last helper was ended for its CPU time, so the next is not given the same output.
  bool output_too_costly_ = false;
  // The helper has made progress since `deadline_timer_` was set.
  bool heard_from_ = false;
  std::unique_ptr<Subscription> pump_timer_;
  std::unique_ptr<Subscription> restart_timer_;
  std::unique_ptr<Subscription> deadline_timer_;
  std::unique_ptr<Subscription> cpu_timer_;
  std::unique_ptr<Subscription> retire_timer_;
};

}  // namespace ptyd::screen
