#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "base/status.h"
#include "client/cli/attach/piped_input.h"
#include "ptyd/viewer.h"

namespace ptyd::cli {

// Our standard input on its way to a session: either keys or piped data.
//
// Data goes one write at a time, and its EOF after the last. So a caller who stops at the first
// write that fails has given the command a true beginning of its input, and no EOF.
class SessionInput {
 public:
  explicit SessionInput(Viewer& viewer) : viewer_(viewer) {}

  bool has_room() const;
  void AddKeys(std::string_view keys);
  // `more` says that further data can be read at once.
  void AddData(std::string_view data, bool more);
  void EndData();
  // Takes back what the session does not have yet. Returns whether there was any.
  bool Withdraw();

  // Sends what is due. For data, call Viewer::ReadAhead first, to learn of any that was lost.
  absl::Status Send();
  // Waits until the session has the keys. The Viewer's other events are lost.
  void Finish(Deadline deadline);
  // When Send next has something to do, unless an event comes before.
  Deadline next_send() const;
  // All the data was delivered, and any later write is only an EOF.
  bool sent_eof() const { return sent_eof_; }

 private:
  Viewer& viewer_;
  std::string unsent_;
  // With no more than this on its way, the next write may follow.
  size_t overlap_bytes_ = 0;

  PipedInputEncoder encoder_;
  // Set once the data has ended.
  Deadline next_eof_ = kNoDeadline;
  std::chrono::milliseconds eof_pause_{0};
  bool sent_eof_ = false;
};

}  // namespace ptyd::cli
