#pragma once

#include <chrono>
#include <string>

#include "client/cli/attach/session_input.h"
#include "client/cli/attach/session_output.h"
#include "ptyd/viewer.h"

// Keys that are typed at a frozen screen must not run later, in whatever is there by then. Over
// ssh, a LinkWatch tells the person when the link is lost, and drops their keys until it is back.
//
//   kLive  the connection has been broken, or keys unanswered, for some seconds -> kLost
//          keys came too late, as the supervisor says                           -> kBack
//   kLost  an event comes over a working connection                             -> kBack
//   kBack  the person has stopped typing, so that no half of a line gets through -> kLive
//
// Keys that are in the network already cannot be taken back. They expire, by the time of kLost.
namespace ptyd::cli {

// For WatchOptions::key_lifetime.
inline constexpr std::chrono::seconds kRemoteKeyLifetime{3};

class LinkWatch {
 public:
  // With an empty `host`, it does nothing.
  LinkWatch(std::string host, Viewer& viewer, SessionInput& input, SessionOutput& output);

  // Call it after each Viewer::ReadAhead, and no later than next_check().
  void Check();
  Deadline next_check() const;

  // Whether keys that were typed just now may be sent.
  bool AdmitKeys();
  // Keys have expired on their way, or may have waited for as long in our own terminal.
  void OnLateKeys();

 private:
  enum class State { kLive, kLost, kBack };

  Deadline LossTime() const;
  void UpdateNoticeOfReturn(Deadline now);
  void DropUnsentKeys();

  const std::string host_;
  Viewer& viewer_;
  SessionInput& input_;
  SessionOutput& output_;

  State state_ = State::kLive;
  // Each is kNoDeadline unless it is so now.
  Deadline broken_since_ = kNoDeadline;
  Deadline unanswered_since_ = kNoDeadline;
  Deadline lost_at_;
  // Since the link was last live.
  bool dropped_keys_ = false;
  // When kBack ends, and when the notice of that comes and goes.
  Deadline quiet_at_;
  Deadline notice_from_ = kNoDeadline;
  Deadline notice_until_ = kNoDeadline;
};

}  // namespace ptyd::cli
