// The `watch_list` request.

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "supervisor/daemon/server/handlers/activity_sampler.h"
#include "supervisor/daemon/server/handlers/handlers.h"
#include "supervisor/daemon/server/peer.h"
#include "supervisor/daemon/session/describe.h"

namespace ptyd {
namespace {

constexpr ActivitySampler::Pace kListPace{std::chrono::milliseconds(250), std::chrono::seconds(1)};
// A row, with its places in two maps.
constexpr size_t kRowBytes = 320;

// Remembers only which sessions have changed, so a stalled reader later gets each one's last state.
class ListStream : public Task, private RegistryObserver {
 public:
  ListStream(Call& call, Registry& registry, Scope scope)
      : call_(call),
        scope_(std::move(scope)),
        memory_(call.share().memory),
        subscription_(registry.Observe(*this, scope_.uid)) {
    for (Session* session : registry.Select(scope_)) Note(*session);
    if (!call.request().watch_list().activity()) return;
    // The first events wait for the first samples.
    sample_from_ = 0;
    sampler_.emplace(call.share(), kListPace, [this] {
      if (!sample_from_) sample_from_ = 0;
      call_.Wake();
    });
  }

  void Advance() override {
    if (!out_of_room_.ok()) return call_.Finish(absl::Status(out_of_room_));
    if (std::exchange(stirred_, false)) sampler_->ExpectChange();
    while ((sample_from_ || !changed_.empty() || !synced_) && call_.MayContinue()) {
      // Changes first, or a slow round of samples could hold them up for ever.
      if (sample_from_ && (!sampled_once_ || (synced_ && changed_.empty()))) {
        SampleNextRow();
      } else {
        SendNext();
      }
    }
  }

 private:
  struct Row {
    std::string id;
    // Null once it is gone.
    Session* session = nullptr;
    bool told = false;
    std::optional<wire::Activity> activity;
  };

  void OnAdded(Session& session, bool /*recovered*/) override { OnChange(session); }
  void OnResize(Session& session) override { OnChange(session); }
  void OnInput(Session& session) override { OnOutput(session); }

  void OnOutput(Session& session) override {
    if (!sampler_ || stirred_ || !scope_.Contains(session)) return;
    stirred_ = true;
    call_.Wake();
  }

  void OnChange(Session& session) override {
    const bool listed = rows_.contains(session.spec().sequence());
    // One that is being removed is shown once more, with how it ended.
    if (listed || scope_.Contains(session)) Note(session);
  }

  void OnRemoved(Session& session) override {
    const auto row = rows_.find(session.spec().sequence());
    if (row == rows_.end()) return;
    if (row->second.told) {
      row->second.session = nullptr;
      changed_.insert(row->first);
    } else {
      changed_.erase(row->first);
      EraseRow(row->first);
    }
    call_.Wake();
  }

  void Note(Session& session) {
    call_.Wake();
    const uint64_t sequence = session.spec().sequence();
    if (!rows_.contains(sequence)) out_of_room_.Update(call_.share().memory.CheckRoom(kRowBytes));
    if (!out_of_room_.ok()) return;
    Row& row = rows_[sequence];
    row.id = session.id();
    row.session = &session;
    changed_.insert(sequence);
    memory_.Resize(rows_.size() * kRowBytes);
  }

  void EraseRow(uint64_t sequence) {
    rows_.erase(sequence);
    memory_.Resize(rows_.size() * kRowBytes);
  }

  void SendNext() {
    wire::Reply reply;
    if (changed_.empty()) {
      synced_ = true;
      reply.mutable_event()->mutable_synced();
    } else {
      *reply.mutable_event() = TakeChange(changed_.extract(changed_.begin()).value());
    }
    call_.Send(std::move(reply));
  }

  wire::Event TakeChange(uint64_t sequence) {
    wire::Event event;
    Row& row = rows_[sequence];
    if (row.session == nullptr) {
      event.set_removed(row.id);
      EraseRow(sequence);
      return event;
    }
    row.told = true;
    *event.mutable_state() = Describe(*row.session, Detail::kBrief);
    if (row.activity && !row.session->exited())
      *event.mutable_state()->mutable_activity() = *row.activity;
    return event;
  }

  void SampleNextRow() {
    const auto next = rows_.lower_bound(*std::exchange(sample_from_, std::nullopt));
    if (next == rows_.end()) {
      sampled_once_ = true;
      return;
    }
    sample_from_ = next->first + 1;
    Row& row = next->second;
    std::optional<wire::Activity> activity =
        row.session ? row.session->ProbeActivity() : std::nullopt;
    if (!activity ||
        (row.activity && row.activity->SerializeAsString() == activity->SerializeAsString()))
      return;
    row.activity = std::move(activity);
    changed_.insert(next->first);
  }

  Call& call_;
  Scope scope_;
  // Both by sequence number.
  std::map<uint64_t, Row> rows_;
  std::set<uint64_t> changed_;
  Allowance::Claim memory_;
  // Once a row has not fitted, the stream is wrong and ends.
  absl::Status out_of_room_;
  bool synced_ = false;
  // The next row to sample, during a round.
  std::optional<uint64_t> sample_from_;
  bool sampled_once_ = false;
  // There has been input or output, so the activity is likely to change.
  bool stirred_ = false;
  std::optional<ActivitySampler> sampler_;
  std::unique_ptr<Subscription> subscription_;
};

}  // namespace

void HandleWatchList(const Handling& h) {
  if (absl::Status room = h.call->ClaimOne(h.call->share().list_streams); !room.ok())
    return h.call->Finish(room);
  h.call->Run(std::make_unique<ListStream>(*h.call, h.services.registry, h.scope));
}

}  // namespace ptyd
