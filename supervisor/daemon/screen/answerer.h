#pragma once

#include <cstdint>
#include <deque>
#include <limits>
#include <list>
#include <memory>
#include <string_view>
#include <vector>

#include "supervisor/daemon/loop/loop.h"
#include "supervisor/daemon/loop/token_bucket.h"
#include "supervisor/daemon/session/interfaces/screens.h"
#include "supervisor/daemon/session/session.h"

namespace ptyd::screen {

// Programs ask their terminal questions, such as where the cursor is, and hang or get confused
// unless exactly one answer comes. This decides who gives it: the newest viewer, or ptyd-screen
// while there is none.
//
// Both read the output at their own pace, so the duty changes hands at a cursor and not at a time.
// A query belongs to whoever has the duty for its last byte.
class Answerer {
 public:
  static constexpr uint64_t kNoEnd = std::numeric_limits<uint64_t>::max();

  // The output from some cursor up to `end` is all ptyd-screen's to answer, or none of it is.
  struct Turn {
    bool screen_answers = false;
    uint64_t end = kNoEnd;
  };

  // Nothing before `answered` is answered again.
  Answerer(Loop& loop, Session& session, uint64_t answered);

  void AddViewer(ViewerStream& viewer);
  // It calls nothing on `viewer`, which may be half destroyed.
  void RemoveViewer(const ViewerStream* viewer);
  bool has_viewer() const { return !viewers_.empty(); }

  Turn TurnAt(uint64_t cursor) const;

  // ptyd-screen has dealt with the output before `cursor`.
  void Advance(uint64_t cursor);
  // ptyd-screen has nothing left to answer before this cursor.
  uint64_t answered() const;

  // Types ptyd-screen's answers at the program, unless there are too many.
  void Deliver(std::string_view answers);

 private:
  struct Range {
    uint64_t from = 0;
    uint64_t to = kNoEnd;
  };
  struct Delivery {
    wire::Write write;
    std::unique_ptr<Subscription> queued;
    bool done = false;
  };

  Loop& loop_;
  Session& session_;
  std::vector<ViewerStream*> viewers_;
  // What is still ptyd-screen's to answer, in order. The last is open while there is no viewer.
  std::deque<Range> screen_turns_;
  std::list<Delivery> deliveries_;
  TokenBucket budget_;
};

}  // namespace ptyd::screen
