#include "client/web/opencode/pty_relay.h"

#include <algorithm>
#include <utility>

#include "client/web/failure.h"
#include "client/web/opencode/checkpoint.h"
#include "client/web/opencode/utf16.h"
#include "client/web/relay.h"
#include "proto/limits.h"
#include "terminal/replay_filter.h"

namespace ptyd::web {
namespace {

// Well within the ring, so that a session that is being watched always has a checkpoint there.
constexpr uint64_t kCheckpointIntervalBytes = 256 * kKiB;

std::string_view LastBytes(std::string_view bytes, size_t count) {
  return bytes.substr(bytes.size() - std::min(count, bytes.size()));
}

class PtyRelay : public Relay {
 public:
  PtyRelay(WebSocket& socket, Viewer session_viewer, Client& client, Framing framing,
           Position start, uint64_t wanted_unit)
      : Relay(socket, std::move(session_viewer)),
        client_(client),
        framing_(std::move(framing)),
        position_(start),
        wanted_unit_(wanted_unit),
        checkpoint_byte_(CheckpointOf(viewer().session()).byte) {
    viewer().InspectOutput([this](std::string_view output) { return Count(output); });
  }

 private:
  absl::Status OnMessage(const Message& message) override {
    Type(framing_.InputIn(message));
    return absl::OkStatus();
  }

  absl::Status OnEvent(const AnyEvent& event) override {
    if (const auto* draw = event.As<event::Draw>()) return OnDraw(*draw);
    if (const auto* missed = event.As<event::Missed>()) return OnMissed(*missed);
    if (event.Is<event::CaughtUp>()) caught_up_ = true;
    return absl::OkStatus();
  }

  Deadline OnTurn() override {
    TellCursor();
    return kNoDeadline;
  }

  absl::Status OnDraw(const event::Draw& draw) {
    held_bytes_ = viewer().cursor() - draw.resume_at;
    Send(draw.bytes);
    if (position_.byte < checkpoint_byte_ + kCheckpointIntervalBytes) return absl::OkStatus();
    return Recount(position_.byte);
  }

  absl::Status OnMissed(const event::Missed& missed) {
    held_bytes_ = 0;
    assembler_ = {};
    Send(missed.bytes);
    PTYD_RETURN_IF_ERROR(Recount(missed.gap.to));
    // A replay that begins late says so by its cursor.
    after_gap_ = peer_unit_.has_value();
    return absl::OkStatus();
  }

  // Returns how many of the first bytes the peer has from an earlier connection.
  size_t Count(std::string_view output) {
    const size_t seen = caught_up_ ? 0 : SeenBytes(output);
    Advance(output);
    return seen;
  }

  size_t SeenBytes(std::string_view replay) {
    if (position_.unit >= wanted_unit_) return 0;
    const auto seen = replay.substr(0, BytesWithinUnits(replay, wanted_unit_ - position_.unit));
    // The replay can end in the middle of a character, which the peer is then still to get.
    assembler_.Feed(LastBytes(seen, sizeof(char32_t)));
    if (seen.size() < replay.size()) wanted_unit_ = 0;
    return seen.size();
  }

  void Advance(std::string_view bytes) {
    position_.byte += bytes.size();
    position_.unit += CountUnits(bytes);
    recent_ = std::string(LastBytes(recent_, terminal::kMaxHeldBytes))
                  .append(LastBytes(bytes, terminal::kMaxHeldBytes));
  }

  void Send(std::string_view bytes) {
    const std::string text = assembler_.Feed(bytes);
    framing_.SendOutput(socket(), text);
    if (peer_unit_) *peer_unit_ += CountUnits(text);
  }

  absl::Status Recount(uint64_t byte) {
    PTYD_ASSIGN_OR_RETURN(const SessionInfo session, client_.Status(viewer().session().id));
    PTYD_ASSIGN_OR_RETURN(position_, Locate(client_, session, byte));
    checkpoint_byte_ = std::max(byte, CheckpointOf(session).byte);
    return absl::OkStatus();
  }

  // What is held back has not reached the peer, which must get it when it resumes.
  void TellCursor() {
    if (!caught_up_) return;
    const uint64_t held =
        CountUnits(LastBytes(recent_, held_bytes_)) + CountUnits(assembler_.unfinished());
    const uint64_t cursor = position_.unit - std::min(held, position_.unit);
    if (peer_unit_ == cursor && !after_gap_) return;
    framing_.SendCursor(socket(), cursor, std::exchange(after_gap_, false));
    peer_unit_ = cursor;
  }

  Client& client_;
  Framing framing_;
  Utf8Assembler assembler_;
  // The end of what the daemon has sent, and its last bytes.
  Position position_;
  std::string recent_;
  // How many of those the viewer holds back, as they may be the start of a query.
  size_t held_bytes_ = 0;
  uint64_t wanted_unit_;
  uint64_t checkpoint_byte_;
  bool caught_up_ = false;
  // Where the peer believes that it is. Unset during the replay.
  std::optional<uint64_t> peer_unit_;
  bool after_gap_ = false;
};

// The last known place that is kept and not after `unit`.
absl::StatusOr<Position> PlaceBefore(Client& client, const SessionInfo& session, uint64_t unit) {
  const Position checkpoint = CheckpointOf(session);
  if (checkpoint.byte >= session.first_cursor && checkpoint.unit <= unit) return checkpoint;
  return Locate(client, session, session.first_cursor);
}

absl::Status RunPtyRelay(WebSocket& socket, Client& client, const SessionInfo& session,
                         Framing framing, uint64_t cursor) {
  PTYD_ASSIGN_OR_RETURN(const Position start, PlaceBefore(client, session, cursor));
  PTYD_ASSIGN_OR_RETURN(Stream stream,
                        client.Watch(session.id, {.since = start.byte, .viewer = true}));
  Viewer viewer = Viewer::FromReplay(client, std::move(stream));
  const absl::Status outcome =
      PtyRelay(socket, std::move(viewer), client, std::move(framing), start, cursor).Run();
  // To opencode, being removed is one of the ways in which a session ends.
  return ExplainFailure(outcome).no_such_session ? absl::OkStatus() : outcome;
}

}  // namespace

void RelayPty(WebSocket& socket, Client& client, const SessionInfo& session, Framing framing,
              uint64_t cursor) {
  CloseAfter(socket, RunPtyRelay(socket, client, session, std::move(framing), cursor));
}

}  // namespace ptyd::web
