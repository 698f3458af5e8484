// The `watch_list` request.

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "supervisor/daemon/server/handlers/activity_sampler.h"
#include "supervisor/daemon/server/handlers/handlers.h"
#include "supervisor/daemon/server/peer.h"
#include "supervisor/daemon/session/activity_probe.h"
#include "supervisor/daemon/session/describe.h"

namespace ptyd {
namespace {

constexpr ActivitySampler::Pace kListPace{std::chrono::milliseconds(250), std::chrono::seconds(1)};
// A row, with its places in two maps.
constexpr size_t kRowBytes = 320;
constexpr size_t kSampledAtOnce = 16;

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
    first_round_ = true;
    sampler_.emplace(call.share(), kListPace, [this] {
      if (!probe_) SampleRowsFrom(0);
    });
  }

  void Advance() override {
    if (!out_of_room_.ok()) return call_.Finish(absl::Status(out_of_room_));
    if (std::exchange(stirred_, false)) sampler_->ExpectChange();
    while (!first_round_ && (!changed_.empty() || !synced_) && call_.MayContinue()) SendNext();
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

  // A round of samples goes through the running sessions, a few at a time.
  void SampleRowsFrom(uint64_t sequence) {
    std::vector<Session*> batch;
    for (auto row = rows_.lower_bound(sequence);
         row != rows_.end() && batch.size() < kSampledAtOnce; ++row) {
      Session* session = row->second.session;
      if (session != nullptr && session->running()) batch.push_back(session);
    }
    if (batch.empty()) {
      first_round_ = false;
      return call_.Wake();
    }
    const uint64_t next = batch.back()->spec().sequence() + 1;
    probe_ = ProbeSessions(call_.share(), batch, [this, next](const auto& probed) {
      probe_.reset();
      for (const SessionActivity& sample : probed) NoteActivity(sample);
      SampleRowsFrom(next);
    });
  }

  void NoteActivity(const SessionActivity& sample) {
    const auto row = rows_.find(sample.session->spec().sequence());
    if (row == rows_.end() || !sample.activity) return;
    std::optional<wire::Activity>& last = row->second.activity;
    if (last && last->SerializeAsString() == sample.activity->SerializeAsString()) return;
    last = sample.activity;
    changed_.insert(row->first);
    call_.Wake();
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
  bool first_round_ = false;
  // Set during a round of samples.
  std::unique_ptr<Subscription> probe_;
  // There has been input or output, so the activity is likely to change.
  bool stirred_ = false;
  std::optional<ActivitySampler> sampler_;
  std::unique_ptr<Subscription> subscription_;
};

}  // namespace

void HandleWatchList(const RequestContext& context) {
  if (absl::Status room = context.call->ClaimOne(context.call->share().list_streams); !room.ok())
    return context.call->Finish(room);
  context.call->Run(
      std::make_unique<ListStream>(*context.call, context.services.registry, context.scope));
}

}  // namespace ptyd
