#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "supervisor/daemon/session/interfaces/recordings.h"
#include "supervisor/daemon/session/interfaces/screens.h"
#include "supervisor/daemon/session/leases.h"
#include "supervisor/daemon/session/quotas.h"
#include "supervisor/daemon/session/spawner.h"
#include "tests/unit/session/fake_backend.h"
#include "tests/unit/session/fake_loop.h"

namespace ptyd::test {

inline constexpr uid_t kAliceUid = 1000;
inline constexpr uid_t kBobUid = 1001;
inline constexpr std::chrono::minutes kFakeIdleTime{1};

struct FakeFdStore : FdStore {
  absl::Status Keep(const std::string& name, int fd) override;
  void Forget(const std::string& name) override { fds.erase(name); }

  size_t capacity = SIZE_MAX;
  std::map<std::string, UniqueFd> fds;
};

struct FakeAudit : Audit {
  void Write(const wire::Record& record) override { kinds.push_back(record.kind()); }
  void Read(const Query& /*query*/,
            std::function<void(absl::StatusOr<wire::Records>)> done) override {
    done(wire::Records());
  }

  std::vector<wire::Record::Kind> kinds;
};

// Admits every spawn with `grant`, and lets nobody at another's sessions.
struct FakeGatekeeper : Gatekeeper {
  // A spawn that names a sandbox, or the profile `agent`, gets a shared one.
  void Admit(const Credentials& caller, const wire::Spawn& spawn,
             std::function<void(absl::StatusOr<Grant>)> done) override;
  void Explain(const Credentials& /*caller*/, const wire::Spawn& /*spawn*/,
               std::function<void(wire::Explanation)> done) override {
    done({});
  }
  void Authorize(const Credentials& caller, ForeignAction action, Prompt prompt,
                 std::function<void(absl::Status)> done) override;
  void FindAnswerable(const Credentials& caller,
                      std::function<void(absl::StatusOr<Answerable>)> done) override {
    done(Answerable{.caller = caller.uid, .own = {grant.profile}});
  }
  absl::Status Reload() override { return absl::OkStatus(); }
  absl::Status health() const override { return absl::OkStatus(); }
  const HostRules& host_rules() const override { return rules; }
  const std::string& policy_path() const override { return path; }
  const PolicyReport& report() const override { return findings; }

  Grant grant{.unit_prefix = "ptyd", .run_as_uid = geteuid(), .ring_bytes = 256};
  HostRules rules;
  std::string path;
  PolicyReport findings;
};

class NoScreensOrRecordings : public Screens, public Recordings {
  void Snapshot(Session& /*session*/, Share& /*asker*/, const std::string& /*query*/,
                std::function<void(absl::StatusOr<wire::Snapshot>)> done) override {
    done(wire::Snapshot());
  }
  void AddSizes(const Session& /*session*/, wire::Chunk& /*chunk*/) const override {}
  std::unique_ptr<Subscription> AddViewer(Session& session, ViewerStream& viewer) override {
    viewer.SetAnswerer(true, session.ring().end());
    return nullptr;
  }
  void Export(Share& /*payer*/, const RecordingQuery& query, uint64_t /*offset*/,
              Done<wire::Recording> done) override {
    done(SessionNotFound(query.key));
  }
  void Read(Share& /*payer*/, const RecordingQuery& query, const wire::Read& /*read*/,
            Done<wire::Chunk> done) override {
    done(SessionNotFound(query.key));
  }
  void List(Share& /*payer*/, const RecordingQuery& query, const wire::ListRecordings& /*filter*/,
            Done<wire::RecordingList> done) override {
    done(SessionNotFound(query.key));
  }
  void Delete(Share& /*payer*/, const RecordingQuery& query, Done<wire::Empty> done) override {
    done(SessionNotFound(query.key));
  }
};

// The real core, with real PTYs and memfds, and fakes for all that surrounds it.
struct FakeHost {
  // What dies with a daemon.
  struct Core {
    explicit Core(FakeHost& host);

    Registry registry;
    Sandboxes sandboxes;
    Spawner spawner;
    Leases leases;
    RetentionTimer retention;
  };

  FakeHost();

  // As after SIGKILL: a new core gets what the store holds.
  void Restart();

  // Both give a session that has been admitted. Only after `Run` has its exec worked.
  absl::StatusOr<Session*> Spawn(const wire::Spawn& spawn, uid_t uid = kAliceUid,
                                 const std::string& owner = "");
  absl::StatusOr<Session*> Run(const wire::Spawn& spawn, uid_t uid = kAliceUid,
                               const std::string& owner = "");

  FakeCommand& CommandOf(const Session& session);
  // Gives how much the terminal took.
  size_t Print(const Session& session, std::string_view output);
  void End(const Session& session, wire::Outcome::Result result = wire::Outcome::SUCCESS);

  // Oldest first.
  std::vector<Session*> sessions() const { return core->registry.Select({}); }

  FakeLoop loop;
  LoopFigures loop_figures;
  // Jobs run at once, so that tests are repeatable.
  Shares shares{loop, [](const Worker::Job& job) { job()(); }};
  FakeBackend backend{loop};
  FakeFdStore store;
  FakeAudit audit;
  FakeGatekeeper gatekeeper;
  NoScreensOrRecordings extras;
  SessionContext context{shares, backend, store, audit};
  std::optional<Core> core;
};

// A valid one.
wire::Spawn SpawnNamed(const std::string& name);

}  // namespace ptyd::test
