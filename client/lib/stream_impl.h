#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "client/lib/connection/link.h"
#include "client/lib/input/input_queue.h"
#include "ptyd/stream.h"

namespace ptyd {

// A Watch or a WatchList, and the events that have come for it but have not been taken.
class Stream::Impl final : public client::Exchange {
 public:
  Impl(std::shared_ptr<client::Link> link, std::shared_ptr<const client::Cutoff> cutoff,
       wire::Request request, bool manual_ack);
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;
  ~Impl() override;

  // Waits for the first reply.
  absl::Status Start(std::chrono::milliseconds timeout);

  absl::StatusOr<std::optional<AnyEvent>> Next(Deadline deadline);
  void Ack(uint64_t cursor);
  absl::Status Type(std::string_view data);
  absl::Status EndInput();
  void SetSize(TerminalSize size, PixelSize pixels);

  int fd() const { return link_->fd(); }
  const SessionInfo& session() const { return session_; }
  uint64_t cursor() const { return taken_; }
  bool read_only() const { return request_.watch().read_only(); }
  size_t queued_input() const { return input_.queued_bytes(); }
  client::InputQueue& input() { return input_; }

 private:
  absl::StatusOr<wire::Request*> Request() override;
  void OnReply(wire::Reply& reply) override;
  void OnFailed(const absl::Status& cause) override;
  void OnDisconnected(const absl::Status& cause) override;

  void OnStarted(const wire::Session& session);
  void OnResumed(const wire::Session& session);
  void OnEvent(wire::Event& event);
  void OnOutput(wire::Output& output);
  void AddOutput(uint64_t cursor, std::string data, bool standard_error);
  void TellIfCaughtUp();
  void OnGap(const Gap& gap);
  void OnState(SessionInfo session);
  void OnSynced();
  void OnDone();
  void Push(Event event);
  AnyEvent Take();
  // A request on the same session, in the same scope.
  wire::Request NewRequest() const;
  void SendSize();

  const std::shared_ptr<client::Link> link_;
  const std::shared_ptr<const client::Cutoff> cutoff_;
  wire::Request request_;
  const bool manual_ack_;
  client::InputQueue input_;
  uint64_t id_ = 0;

  std::deque<AnyEvent> events_;
  bool started_ = false;
  bool disconnected_ = false;
  // How the stream ended, which is told once `events_` is empty.
  std::optional<absl::Status> end_;

  SessionInfo session_;
  // Kept back until the last byte has come.
  std::optional<SessionInfo> exited_;
  // Cursors: acknowledged_ <= taken_ <= received_
  uint64_t acknowledged_ = 0;
  uint64_t taken_ = 0;
  uint64_t received_ = 0;
  // Where the output ended when the stream began. Unset once CaughtUp is queued.
  std::optional<uint64_t> replay_end_;
  std::optional<uint64_t> last_unsized_gap_;
  std::optional<TerminalSize> size_;
  PixelSize pixels_;
  // No Resized has confirmed `size_` yet, so it is sent again after a reconnect.
  bool size_in_doubt_ = false;

  // Of a list: the ids that the caller knows, and those not seen again since a reconnect.
  std::set<std::string> listed_;
  std::set<std::string> unconfirmed_;
};

}  // namespace ptyd
