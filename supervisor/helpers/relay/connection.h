#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "base/unique_fd.h"
#include "supervisor/helpers/relay/flow.h"

namespace ptyd::relay {

// One of the sandbox's connections. Each direction ends by itself, so one side can finish sending
// and still receive. A failure reaches the other side as a reset, so that a cut stream never looks
// whole.
//
//   kCarrying → kHeld      the sandbox named another host; the keeper decides what to tell it
//   kHeld     → kRefusing  wait for the client's first bytes, to know its protocol, and reply
//   kRefusing → kDraining  read until it closes, since a reset could overtake the reply
class Connection {
 public:
  enum class Step : uint8_t { kWaiting, kMore, kWrongName, kOver };

  // To be carried.
  Connection(UniqueFd inside, UniqueFd outside, PipePool& pipes, std::optional<NameCheck> check);
  // To be refused.
  explicit Connection(UniqueFd inside);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  void Refuse(std::string why);
  // That socket has an error, so nothing more can be sent to it.
  void NoteError(bool inside);
  // Does what can be done now.
  Step Advance();

  int inside() const { return inside_.get(); }
  uint64_t sent() const { return outward_ ? outward_->flow.delivered() : 0; }
  uint64_t received() const { return inward_ ? inward_->flow.delivered() : 0; }
  // After kWrongName.
  const std::string& fault() const { return outward_->flow.fault(); }

 private:
  enum class State : uint8_t { kCarrying, kHeld, kRefusing, kDraining };

  struct Direction {
    Direction(int source, int destination, PipePool& pipes, std::optional<NameCheck> check)
        : flow(source, destination, pipes, std::move(check)) {}

    Flow flow;
    bool open = true;
  };

  Step Carry();
  Step Reply();
  Step Drain();

  UniqueFd inside_;
  UniqueFd outside_;
  State state_;
  std::optional<Direction> outward_;
  std::optional<Direction> inward_;
  bool failed_ = false;
  bool ended_cleanly_ = false;
  std::string why_;
};

}  // namespace ptyd::relay
