#pragma once

#include <sys/types.h>

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <utility>

#include "proto/limits.h"
#include "supervisor/daemon/loop/allowance.h"
#include "supervisor/daemon/loop/off_loop_queue.h"
#include "supervisor/daemon/loop/tally.h"
#include "supervisor/daemon/loop/token_bucket.h"
#include "supervisor/daemon/loop/user_loop.h"

namespace ptyd {

// All that one user may use of the daemon: the loop's time, memory, and the CPU time of helpers.
//
// A connection is given its caller's Share, and a session its owner's, and neither is given any
// other Loop. So their requests, streams, timers and tear-down are charged to the right user
// without doing anything about it. docs/shares.md lists the limits for operators.
class Share : public UserLoop {
 public:
  static constexpr size_t kMaxMemoryBytes = 128 * kMiB;

  Share(Timekeeper& timekeeper, const OffLoopQueue::PostJob& post_job);

  // Runs `work` now if this user's turn is under way, and otherwise in a later one. It is for
  // results that can arrive hundreds at a time.
  void RunInTurn(std::function<void()> work);

  // The CPU time of the user's ptyd-screen processes, which are given no more work for as long as
  // HelperPause says.
  void SpendHelperTime(Duration time);
  Duration HelperPause();
  // Delays `long_work` as if it had taken `time` more, for a cost that falls outside it.
  void SpendLongWorkTime(Duration time) { SpendFrom(long_work_seconds_, time); }
  // How `long_work` is paid for. Another queue that is given this shares its CPU time.
  OffLoopQueue::Payment LongWorkPayment();

  // Frames, requests, replies, streams, held leases, and the command lines of kept sessions.
  Allowance memory{kMaxMemoryBytes, "buffered bytes"};
  // About 1 GiB if every cell is in use: 18 screens of the largest size, or 1,190 of the default.
  Allowance screen_cells{20'000'000, "screen cells"};
  // Output that is taken from rings and not yet on disk.
  Allowance recording_backlog{32 * kMiB, "bytes that wait for the disk"};
  Allowance open_requests{8192, "open requests"};
  // Every change to a session is noted by each of these, in one step.
  Allowance list_streams{1024, "list streams"};
  // Places in queues that all users share.
  Allowance manager_calls{512, "waiting signals and checks"};
  Allowance journal_reads{8, "waiting requests for history"};
  Allowance recording_reads{32, "waiting requests for recordings"};
  // Each can bring an answer of 60 KiB.
  Allowance keeper_queries{128, "waiting questions to sandboxes"};
  // Shell commands' records in the journal.
  TokenBucket command_records;

  // For a step that is too long for a turn, such as parsing a huge request. It has CPU time of
  // its own, so that a costly screen delays no request.
  OffLoopQueue long_work;
  // For a short step that could block, such as reading /proc. It costs the loop's time.
  OffLoopQueue blocking_work;
  // For a step on a command's pipe, which that command can block for any time. It costs the loop's
  // time. It takes the first of a few threads to be free, so one stuck command holds up no other.
  void RunPipeWork(Worker::Job job);

  Tally tally;

 private:
  void OnTurnEnd() override;
  void SpendFrom(TokenBucket& seconds, Duration time) const;
  void RunNextWork();
  void StartPipeJob();

  TokenBucket helper_seconds_;
  TokenBucket long_work_seconds_;
  size_t peak_memory_ = 0;
  std::deque<OffLoopQueue> pipe_work_;
  std::deque<Worker::Job> waiting_pipe_jobs_;
  std::unique_ptr<Subscription> work_timer_;
  std::unique_ptr<Subscription> trim_timer_;
  // Last, since what waits here can add to the queues above when it is destroyed.
  std::deque<std::function<void()>> work_;
};

// Every user's Share. One is never destroyed before the daemon, so a user cannot shed a debt by
// connecting again.
class Shares {
 public:
  Shares(Loop& daemon_loop, OffLoopQueue::PostJob post_job)
      : timekeeper_(daemon_loop), post_job_(std::move(post_job)) {}

  Share& Of(uid_t uid) { return shares_.try_emplace(uid, timekeeper_, post_job_).first->second; }
  const std::map<uid_t, Share>& all() const { return shares_; }

 private:
  UserLoop::Timekeeper timekeeper_;
  OffLoopQueue::PostJob post_job_;
  std::map<uid_t, Share> shares_;
};

}  // namespace ptyd
