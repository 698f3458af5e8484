#include "supervisor/daemon/recording/recorder.h"

#include <cstdlib>
#include <map>
#include <unordered_map>

#include "proto/errors.h"
#include "supervisor/daemon/recording/transcript.h"

namespace ptyd {
namespace {

constexpr std::chrono::minutes kPruneInterval{10};
// Each answer is a page of about a megabyte.
constexpr size_t kMaxExportsPerScope = 16;

class Recorder : public Recordings, private RegistryObserver {
 public:
  Recorder(Loop& loop, Registry& registry, const Gatekeeper& gatekeeper, std::string directory,
           std::unique_ptr<Worker> worker)
      : loop_(loop),
        gatekeeper_(gatekeeper),
        archive_(std::move(directory)),
        context_{*worker, archive_},
        subscription_(registry.Observe(*this)),
        worker_(std::move(worker)) {
    OnWorker([](Archive& archive) { archive.Load(); });
    for (const auto& [sequence, session] : registry.sessions()) Add(*session, /*recovered=*/true);
    // From a timer, so that recovered sessions reopen their recordings before any is pruned.
    PruneAfter(Duration::zero());
  }

  ~Recorder() override {
    for (const auto& [session, transcript] : transcripts_) transcript->Detach(/*for_good=*/false);
  }

  void Export(const Scope& scope, const std::string& key, uint64_t offset,
              std::function<void(absl::StatusOr<wire::Recording>)> done) override {
    if (exports_[scope.uid] >= kMaxExportsPerScope) {
      return done(MakeError(wire::Error::LIMIT_REACHED, "too many exports at once"));
    }
    ++exports_[scope.uid];
    for (const auto& [session, transcript] : transcripts_) {
      if (session->id() == key) transcript->Flush();
    }
    worker_->Post([=, this, done = std::move(done)]() -> Worker::Completion {
      return [this, uid = scope.uid, done, page = archive_.Read(scope, key, offset)]() mutable {
        --exports_[uid];
        done(std::move(page));
      };
    });
  }

 private:
  void OnWorker(std::function<void(Archive&)> job) {
    worker_->Post([this, job = std::move(job)]() -> Worker::Completion {
      job(archive_);
      return nullptr;
    });
  }

  // With a broken policy the rules are only defaults, which could delete what the real ones keep.
  bool SendRules() {
    if (!gatekeeper_.health().ok()) return false;
    OnWorker([rules = gatekeeper_.host_rules().recordings](Archive& archive) {
      archive.SetRules(rules);
    });
    return true;
  }

  void PruneAfter(Duration delay) {
    prune_timer_ = loop_.After(delay, [this] {
      if (SendRules()) OnWorker([](Archive& archive) { archive.Prune(); });
      PruneAfter(kPruneInterval);
    });
  }

  void Add(Session& session, bool recovered) {
    if (session.spec().recording_bytes() == 0) return;
    SendRules();
    const auto& transcript = transcripts_[&session] =
        std::make_shared<Transcript>(context_, session);
    if (recovered) return transcript->Resume();
    transcript->Begin();
  }

  Transcript* TranscriptOf(Session& session) const {
    const auto found = transcripts_.find(&session);
    return found != transcripts_.end() ? found->second.get() : nullptr;
  }

  void OnAdded(Session& session, bool recovered) override { Add(session, recovered); }
  void OnChange(Session& session) override { OnOutput(session); }

  void OnOutput(Session& session) override {
    if (Transcript* transcript = TranscriptOf(session)) transcript->Follow();
  }

  void OnResize(Session& session) override {
    if (Transcript* transcript = TranscriptOf(session)) transcript->NoteResize();
  }

  void OnRemoved(Session& session) override {
    if (Transcript* transcript = TranscriptOf(session)) transcript->Detach(/*for_good=*/true);
    transcripts_.erase(&session);
  }

  Loop& loop_;
  const Gatekeeper& gatekeeper_;
  Archive archive_;
  RecordingContext context_;
  std::unordered_map<Session*, std::shared_ptr<Transcript>> transcripts_;
  std::map<std::optional<uid_t>, size_t> exports_;
  std::unique_ptr<Subscription> prune_timer_;
  std::unique_ptr<Subscription> subscription_;
  // Last, because its jobs use the members above.
  std::unique_ptr<Worker> worker_;
};

}  // namespace

std::string RecordingDirectory(wire::Mode mode) {
  if (mode == wire::MODE_SYSTEM) return "/var/lib/ptyd/recordings";
  const char* state = secure_getenv("XDG_STATE_HOME");
  if (state != nullptr && *state == '/') return std::string(state) + "/ptyd/recordings";
  const char* home = secure_getenv("HOME");
  return std::string(home != nullptr ? home : "/nonexistent") + "/.local/state/ptyd/recordings";
}

absl::StatusOr<std::unique_ptr<Recordings>> CreateRecorder(Loop& loop, Registry& registry,
                                                           const Gatekeeper& gatekeeper,
                                                           std::string directory) {
  PTYD_ASSIGN_OR_RETURN(std::unique_ptr<Worker> worker, Worker::Create(loop));
  return std::make_unique<Recorder>(loop, registry, gatekeeper, std::move(directory),
                                    std::move(worker));
}

}  // namespace ptyd
