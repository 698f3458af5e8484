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
#include "supervisor/daemon/loop/share.h"

namespace ptyd {

// Frames over one client's socket. It never blocks, and its buffers are bounded: a client that does
// not read its replies is not read from either.
class Connection {
 public:
  struct Callbacks {
    // The payload stays valid during the call, and after it for as long as the connection is held
    // back and `buffer` is kept.
    std::function<void(std::string_view payload, const std::shared_ptr<const void>& buffer)>
        on_frame;
    // There is room again.
    std::function<void()> on_drained;
    // From the top of the loop. It may destroy the connection.
    std::function<void()> on_closed;
  };

  Connection(Share& share, UniqueFd socket, Callbacks callbacks);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  absl::Status Start();

  void Send(const wire::Reply& reply);
  // For a reply whose `field` is already encoded, in one or two parts.
  void SendEncoded(uint64_t id, int field, std::string_view body, std::string_view more = {});
  // For a short reply that nobody waits for. It goes with the next one, which saves a wake-up.
  void SendUnhurried(const wire::Reply& reply);
  // Whether a stream should send more now. What can wait, waits in the ring and not here.
  bool HasRoom() const;
  bool flushed() const { return closed_ || unsent() == 0; }

  // No frame is delivered while it is held back.
  void HoldBack(bool held);
  // Tells the client why, if the socket takes it, and closes.
  void Refuse(const absl::Status& cause);
  bool closed() const { return closed_; }
  bool refused() const { return refused_; }

  // Lifts the deadline on the rest of a frame, for a client that must survive being stopped.
  void WaitForFramesForEver() { patient_ = true; }

 private:
  void OnReady(uint32_t events);
  void Receive();
  void DeliverFrames();
  void AwaitRestOfFrame();
  bool MayDeliver() const;
  template <typename Append>
  void SendFrame(uint64_t id, Append append);
  void Flush();
  void Close();
  void Rearm();
  void Charge();
  size_t undelivered() const { return in_ ? in_->buffered() : 0; }
  size_t unsent() const { return out_.size() - sent_; }

  Share& share_;
  UniqueFd socket_;
  Callbacks callbacks_;
  // Null between frames: an idle connection keeps no buffer.
  std::shared_ptr<FrameDecoder> in_;
  // The most that `in_` has held, since its buffer does not shrink.
  size_t in_peak_ = 0;
  std::string out_;
  std::string unhurried_;
  size_t sent_ = 0;
  Allowance::Claim buffers_;
  bool held_back_ = false;
  bool patient_ = false;
  bool refused_ = false;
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
