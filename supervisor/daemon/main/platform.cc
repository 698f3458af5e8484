#include "supervisor/daemon/main/platform.h"

#include <unistd.h>

#include <filesystem>
#include <utility>

#include "base/paths.h"
#include "proto/errors.h"
#include "supervisor/daemon/direct/direct_backend.h"
#include "supervisor/daemon/journal/journal_audit.h"
#include "supervisor/daemon/systemd/notify.h"
#include "supervisor/daemon/systemd/polkit.h"
#include "supervisor/daemon/systemd/systemd_backend.h"
#include "supervisor/daemon/systemd/units/runtime_space.h"

namespace ptyd {
namespace {

class NoAudit : public Audit {
 public:
  void Write(const wire::Record& /*record*/) override {}
  void Read(const Query& /*query*/,
            std::function<void(absl::StatusOr<wire::Records>)> done) override {
    done(MakeError(wire::Error::UNSUPPORTED, "direct mode keeps no history"));
  }
};

class NoFdStore : public FdStore {
 public:
  absl::Status Keep(const std::string& /*name*/, int /*fd*/) override { return absl::OkStatus(); }
  void Forget(const std::string& /*name*/) override {}
};

// Beside the usual socket, as there is one daemon for each service manager.
std::string UnsentCountPath(wire::Mode mode) {
  const std::filesystem::path socket =
      mode == wire::MODE_SYSTEM ? kSystemSocketPath : UserSocketPath(geteuid());
  return socket.parent_path() / "unsent-records";
}

}  // namespace

absl::StatusOr<Platform> Platform::Create(Loop& loop, wire::Mode mode, const StoredFds& stored) {
  Platform platform{.fd_store = std::make_unique<NoFdStore>(),
                    .is_stopping_for_good = [](const auto& done) { done(true); }};
  if (mode == wire::MODE_DIRECT) {
    platform.backend = CreateDirectBackend(loop);
    platform.audit = std::make_unique<NoAudit>();
    return platform;
  }
  PTYD_ASSIGN_OR_RETURN(std::unique_ptr<SystemdBackend> systemd,
                        SystemdBackend::Create(loop, mode));
  platform.fd_store_capacity = systemd->fd_store_capacity();
  if (platform.fd_store_capacity > 0) {
    platform.fd_store = std::make_unique<SystemdFdStore>(platform.fd_store_capacity,
                                                         systemd->fds_per_unit(), stored);
    platform.is_stopping_for_good =
        std::bind_front(&SystemdBackend::CheckForStopJob, systemd.get());
  }
  if (mode == wire::MODE_SYSTEM) platform.system_manager = &systemd->bus();
  platform.backend = std::move(systemd);
  platform.check_host = [mode] { return CheckRuntimeSpace(mode); };
  PTYD_ASSIGN_OR_RETURN(platform.audit, CreateJournalAudit(loop, mode, UnsentCountPath(mode)));
  if (mode == wire::MODE_SYSTEM) {
    PTYD_ASSIGN_OR_RETURN(platform.authority, CreatePolkitAuthority(loop));
  }
  return platform;
}

}  // namespace ptyd
