#include "supervisor/daemon/recording/recorder.h"

#include <cstdlib>
#include <map>

#include "supervisor/daemon/recording/transcript.h"
#include "supervisor/daemon/session/describe.h"

namespace ptyd {
namespace {

constexpr std::chrono::minutes kPruneInterval{10};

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
    for (const auto& [unit, transcript] : transcripts_) transcript->Detach(/*for_good=*/false);
  }

  void Export(Share& payer, const RecordingQuery& query, uint64_t offset,
              Done<wire::Recording> done) override {
    Ask<wire::Recording>(
        payer, query, [=, this] { return archive_.Export(query, offset); }, std::move(done));
  }

  void Read(Share& payer, const RecordingQuery& query, const wire::Read& read,
            Done<wire::Chunk> done) override {
    Ask<wire::Chunk>(
        payer, query, [=, this] { return archive_.Read(query, read); }, std::move(done));
  }

  void List(Share& payer, const RecordingQuery& query, const wire::ListRecordings& filter,
            Done<wire::RecordingList> done) override {
    SendRules();
    const auto list = [=, this]() -> Step<wire::RecordingList> {
      PTYD_ASSIGN_OR_RETURN(wire::RecordingList page, archive_.List(query, filter));
      return std::optional(std::move(page));
    };
    Ask<wire::RecordingList>(payer, query, list, std::move(done));
  }

  void Delete(Share& payer, const RecordingQuery& query, Done<wire::Empty> done) override {
    const auto remove = [=, this]() -> Step<wire::Empty> {
      PTYD_RETURN_IF_ERROR(archive_.DeleteRequested(query));
      return std::optional(wire::Empty());
    };
    Ask<wire::Empty>(payer, query, remove, std::move(done));
  }

 private:
  // Repeats `step` on the worker until it has an answer. The worker does its jobs in order, so the
  // first step comes after the blocks that are sent here.
  template <typename Result>
  void Ask(Share& payer, const RecordingQuery& query, std::function<Step<Result>()> step,
           Done<Result> done) {
    ForEachOf(query.key, [](Transcript& transcript) {
      transcript.Follow();
      transcript.Flush();
    });
    QueueOf(payer).Run([=, this, &payer]() -> Worker::Completion {
      // Shared, because a completion is copied.
      return [=, this, &payer, answer = std::make_shared<Step<Result>>(step())] {
        if (!answer->ok()) return done(answer->status());
        std::optional<Result>& result = **answer;
        result ? done(*std::move(result)) : Ask<Result>(payer, query, step, done);
      };
    });
  }

  // A user has one question on the worker at a time, and pays for it before the next.
  OffLoopQueue& QueueOf(Share& payer) {
    const auto post = [this](Worker::Job job) { worker_->Post(std::move(job)); };
    return questions_.try_emplace(&payer, payer, post, payer.LongWorkPayment()).first->second;
  }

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
    if (session.spec().recording_bytes() > 0) Add(session, RecordingName::kAudit, recovered);
    if (session.spec().recording_requested()) Add(session, RecordingName::kRequested, recovered);
  }

  void Add(Session& session, RecordingName::Kind kind, bool recovered) {
    SendRules();
    const auto transcript = std::make_shared<Transcript>(context_, session, kind);
    transcripts_.emplace(session.spec().unit_name(), transcript);
    recovered ? transcript->Resume() : transcript->Begin();
  }

  template <typename Action>
  void ForEachOf(const std::string& unit, Action action) {
    const auto [first, end] = transcripts_.equal_range(unit);
    for (auto each = first; each != end; ++each) std::invoke(action, *each->second);
  }

  void OnAdded(Session& session, bool recovered) override { Add(session, recovered); }
  void OnChange(Session& session) override { OnOutput(session); }

  void OnOutput(Session& session) override {
    if (IsRecorded(session.spec())) ForEachOf(session.spec().unit_name(), &Transcript::Follow);
  }

  void OnResize(Session& session) override {
    ForEachOf(session.spec().unit_name(), &Transcript::NoteResize);
  }

  void OnRemoved(Session& session) override {
    const std::string& unit = session.spec().unit_name();
    ForEachOf(unit, [](Transcript& transcript) { transcript.Detach(/*for_good=*/true); });
    transcripts_.erase(unit);
  }

  Loop& loop_;
  const Gatekeeper& gatekeeper_;
  Archive archive_;
  RecordingContext context_;
  // By unit name.
  std::multimap<std::string, std::shared_ptr<Transcript>> transcripts_;
  std::map<Share*, OffLoopQueue> questions_;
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
