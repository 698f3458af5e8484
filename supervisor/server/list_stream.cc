// The `watch_list` request.

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "supervisor/core/describe.h"
#include "supervisor/server/activity_sampler.h"
#include "supervisor/server/handlers.h"
#include "supervisor/server/peer.h"

namespace ptyd {
namespace {

constexpr ActivitySampler::Pace kListPace{std::chrono::milliseconds(250), std::chrono::seconds(1)};

// Remembers only which sessions have changed, so a stalled reader later gets each one's last state.
class ListStream : public Task, private RegistryObserver {
 public:
  ListStream(Call& call, Services& services, Scope scope)
      : call_(call),
        registry_(services.registry),
        scope_(std::move(scope)),
        subscription_(registry_.Observe(*this)) {
    for (Session* session : registry_.Select(scope_)) Note(*session);
    if (!call.request().watch_list().activity()) return;
    SampleActivity();
    sampler_.emplace(services.loop, call.peer().budget(), kListPace, [this] {
      SampleActivity();
      Advance();
    });
  }

  void Advance() override {
    while (call_.peer().connection().HasRoom() && (!changed_.empty() || !synced_)) {
      wire::Reply reply;
      if (changed_.empty()) {
        synced_ = true;
        reply.mutable_event()->mutable_synced();
      } else {
        *reply.mutable_event() = TakeChange(changed_.extract(changed_.begin()).value());
      }
      call_.Send(std::move(reply));
    }
  }

 private:
  struct Row {
    std::string id;
    // Null once it is gone.
    const Session* session = nullptr;
    bool told = false;
    std::optional<wire::Activity> activity;
  };

  void OnAdded(Session& session, bool /*recovered*/) override { OnChange(session); }
  void OnResize(Session& session) override { OnChange(session); }
  void OnInput(Session& session) override { OnOutput(session); }

  void OnOutput(Session& session) override {
    if (sampler_ && scope_.Contains(session)) sampler_->ExpectChange();
  }

  void OnChange(Session& session) override {
    const bool listed = rows_.contains(session.spec().sequence());
    // One that is being removed is shown once more, with how it ended.
    if (listed || scope_.Contains(session)) Note(session);
    Advance();
  }

  void OnRemoved(Session& session) override {
    const auto row = rows_.find(session.spec().sequence());
    if (row == rows_.end()) return;
    if (row->second.told) {
      row->second.session = nullptr;
      changed_.insert(row->first);
    } else {
      changed_.erase(row->first);
      rows_.erase(row);
    }
    Advance();
  }

  Row& Note(const Session& session) {
    Row& row = rows_[session.spec().sequence()];
    row.id = session.id();
    row.session = &session;
    changed_.insert(session.spec().sequence());
    return row;
  }

  wire::Event TakeChange(uint64_t sequence) {
    wire::Event event;
    Row& row = rows_[sequence];
    if (row.session == nullptr) {
      event.set_removed(row.id);
      rows_.erase(sequence);
      return event;
    }
    row.told = true;
    *event.mutable_state() = Describe(*row.session, Detail::kBrief);
    if (row.activity && !row.session->exited())
      *event.mutable_state()->mutable_activity() = *row.activity;
    return event;
  }

  void SampleActivity() {
    for (Session* session : registry_.Select(scope_)) {
      std::optional<wire::Activity> activity = session->ProbeActivity();
      if (!activity) continue;
      const std::optional<wire::Activity>& last = rows_[session->spec().sequence()].activity;
      if (!last || last->SerializeAsString() != activity->SerializeAsString())
        Note(*session).activity = std::move(activity);
    }
  }

  Call& call_;
  Registry& registry_;
  Scope scope_;
  // Both by sequence number.
  std::map<uint64_t, Row> rows_;
  std::set<uint64_t> changed_;
  bool synced_ = false;
  std::optional<ActivitySampler> sampler_;
  std::unique_ptr<Subscription> subscription_;
};

}  // namespace

void HandleWatchList(const Handling& h) {
  h.call->Run(std::make_unique<ListStream>(*h.call, h.services, h.scope));
}

}  // namespace ptyd
