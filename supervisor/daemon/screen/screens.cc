#include "supervisor/daemon/screen/screens.h"

#include <unordered_map>
#include <utility>

#include "supervisor/daemon/screen/process.h"
#include "supervisor/daemon/screen/session_screen.h"

namespace ptyd {
namespace {

using screen::SessionScreen;

// Keeps a viewer among those that may answer queries. Its stream can outlive the session's screen.
class ViewerSubscription : public Subscription {
 public:
  ViewerSubscription(const std::shared_ptr<SessionScreen>& screen, ViewerStream& viewer)
      : screen_(screen), viewer_(&viewer) {
    screen->answerer().AddViewer(viewer);
  }
  ViewerSubscription(const ViewerSubscription&) = delete;
  ViewerSubscription& operator=(const ViewerSubscription&) = delete;
  ~ViewerSubscription() override {
    if (const auto screen = screen_.lock()) screen->answerer().RemoveViewer(viewer_);
  }

 private:
  std::weak_ptr<SessionScreen> screen_;
  const ViewerStream* viewer_;
};

class ProcessScreens : public Screens, private RegistryObserver {
 public:
  ProcessScreens(Loop& loop, Registry& registry)
      : starter_(screen::CreateProcessStarter(loop)), subscription_(registry.Observe(*this)) {}

  void Snapshot(Session& session, Share& asker, const std::string& query,
                SessionScreen::Done done) override {
    screens_.at(&session)->Snapshot(asker, query, std::move(done));
  }

  void AddSizes(const Session& session, wire::Chunk& chunk) const override {
    for (const screen::SizeChange& change : screens_.at(&session)->sizes().From(chunk.cursor())) {
      if (!chunk.sizes().empty() && change.cursor > chunk.cursor() + chunk.data().size()) break;
      wire::SizeChange& added = *chunk.add_sizes();
      added.set_cursor(chunk.sizes_size() == 1 ? chunk.cursor() : change.cursor);
      added.mutable_size()->set_cols(change.cols);
      added.mutable_size()->set_rows(change.rows);
    }
  }

  std::unique_ptr<Subscription> AddViewer(Session& session, ViewerStream& viewer) override {
    return std::make_unique<ViewerSubscription>(screens_.at(&session), viewer);
  }

 private:
  void OnAdded(Session& session, bool recovered) override {
    const auto screen = std::make_shared<SessionScreen>(*starter_, session);
    screens_[&session] = screen;
    // A query that the last daemon read may still be waiting for its answer.
    if (recovered && !session.exited()) OnOutput(session);
  }

  // A keeper's output is a log, and a pipe's is data. Neither needs a screen.
  void OnOutput(Session& session) override {
    if (!session.is_keeper() && !session.spec().pipes()) screens_.at(&session)->OnOutput();
  }
  void OnResize(Session& session) override { screens_.at(&session)->OnResize(); }
  void OnChange(Session& session) override { screens_.at(&session)->StopHelperIfDone(); }

  void OnRemoved(Session& session) override {
    screens_.extract(&session).mapped()->Abandon(SessionNotFound(session.id()));
  }

  std::unique_ptr<screen::ProcessStarter> starter_;
  std::unordered_map<const Session*, std::shared_ptr<SessionScreen>> screens_;
  std::unique_ptr<Subscription> subscription_;
};

}  // namespace

std::unique_ptr<Screens> CreateScreens(Loop& loop, Registry& registry) {
  return std::make_unique<ProcessScreens>(loop, registry);
}

}  // namespace ptyd
