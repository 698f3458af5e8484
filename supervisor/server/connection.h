#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/status.h"
#include "base/unique_fd.h"
#include "proto/frame.h"
#include "proto/ptyd.pb.h"
#include "supervisor/core/loop.h"
#include "supervisor/server/user_budget.h"

namespace ptyd {

// Frames over one client's socket. It never blocks, and its buffers are bounded: a client that does
// not read its replies is not read from either.
class Connection {
 public:
  struct Callbacks {
    std::function<void(std::string_view payload)> on_frame;
    // There is room again.
    std::function<void()> on_drained;
    // From the top of the loop. It may destroy the connection.
    std::function<void()> on_closed;
  };

  Connection(Loop& loop, UniqueFd socket, UserBudget& budget, Callbacks callbacks);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  absl::Status Start();

  void Send(const wire::Reply& reply);
  // For a short reply that nobody waits for. It goes with the next one, which saves a wake-up.
  void SendUnhurried(const wire::Reply& reply);
  // Whether a stream should send more now. What can wait, waits in the ring and not here.
  bool HasRoom() const;
  bool flushed() const { return closed_ || unsent() == 0; }

  // No frame is delivered while it is held back.
  void HoldBack(bool held);
  // Tells the client why, if the socket takes it, and closes.
  void Refuse(const absl::Status& cause);

 private:
  void OnReady(uint32_t events);
  void Receive();
  void DeliverFrames();
  void AwaitRestOfFrame();
  bool MayDeliver() const;
  void Flush();
  void Close();
  void Rearm();
  void Charge();
  size_t unsent() const { return out_.size() - sent_; }

  Loop& loop_;
  UniqueFd socket_;
  UserBudget& budget_;
  Callbacks callbacks_;
  FrameDecoder in_;
  std::string out_;
  std::string unhurried_;
  size_t sent_ = 0;
  size_t charged_bytes_ = 0;
  bool held_back_ = false;
  bool closed_ = false;
  std::unique_ptr<FdWatch> watch_;
  std::unique_ptr<Subscription> resume_;
  std::unique_ptr<Subscription> frame_deadline_;
  std::unique_ptr<Subscription> unhurried_deadline_;
  std::unique_ptr<Subscription> closing_;
};

// The error that ends a connection, for one that is turned away at once.
void SendRefusal(int socket, const absl::Status& cause);

}  // namespace ptyd
