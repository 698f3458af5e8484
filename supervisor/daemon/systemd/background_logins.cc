#include "supervisor/daemon/systemd/background_logins.h"

#include <systemd/sd-login.h>

#include <chrono>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/log.h"
#include "supervisor/daemon/systemd/dbus/manager_calls.h"

namespace ptyd {
namespace {

// So a short command costs no login. logind waits 10 s after a logout, unless it is told otherwise.
constexpr std::chrono::seconds kBackgroundLoginDelay{1};
constexpr char kLoginUnitPrefix[] = "ptyd-login@";
constexpr char kLoginUnitSuffix[] = ".service";

std::string LoginUnit(const absl::AlphaNum& instance) {
  return absl::StrCat(kLoginUnitPrefix, instance, kLoginUnitSuffix);
}

bool LogindKnows(uid_t uid) {
  char* state = nullptr;
  if (sd_uid_get_state(uid, &state) < 0) return false;
  const std::unique_ptr<char, void (*)(void*)> owned(state, std::free);
  return std::string_view(state) != "offline";
}

}  // namespace

BackgroundLogins::BackgroundLogins(Bus& bus, Registry& registry)
    : bus_(bus), subscription_(registry.Observe(*this)) {}

void BackgroundLogins::SetEnabled(bool enabled) {
  enabled_ = enabled;
  for (auto& [uid, user] : users_) Start(uid, user);
  const auto units = std::make_shared<std::vector<std::string>>();
  bus_.Call(manager::ListUnits({LoginUnit("*")}, units), [this, units](const absl::Status&) {
    for (const std::string& unit : *units) {
      const auto number =
          absl::StripSuffix(absl::StripPrefix(unit, kLoginUnitPrefix), kLoginUnitSuffix);
      uid_t uid = 0;
      if (absl::SimpleAtoi(number, &uid) && !(enabled_ && users_.contains(uid))) Stop(uid);
    }
  });
}

void BackgroundLogins::OnAdded(Session& session, bool /*recovered*/) {
  if (session.is_keeper() || session.exited()) return;
  const uid_t uid = session.spec().run_as_uid();
  User& user = users_[uid];
  user.live.insert(&session);
  // Even if it has been started: the user may have ended that login since.
  if (user.start_timer) return;
  user.start_timer =
      session.share().After(kBackgroundLoginDelay, [this, uid, &user] { Start(uid, user); });
}

void BackgroundLogins::OnChange(Session& session) {
  const auto user = users_.find(session.spec().run_as_uid());
  if (!session.exited() || user == users_.end()) return;
  user->second.live.erase(&session);
  if (!user->second.live.empty()) return;
  if (user->second.started) Stop(user->first);
  users_.erase(user);
}

void BackgroundLogins::Start(uid_t uid, User& user) {
  user.start_timer.reset();
  if (!enabled_ || !LogindKnows(uid)) return;
  user.started = true;
  bus_.Call(manager::StartUnit(LoginUnit(uid)), [uid](const absl::Status& status) {
    if (!status.ok())
      LogWarning(absl::StrCat("cannot start ", LoginUnit(uid), ": ", status.message()));
  });
}

void BackgroundLogins::Stop(uid_t uid) {
  bus_.Call(manager::StopUnit(LoginUnit(uid)), [uid](const absl::Status& status) {
    if (!status.ok() && !IsBusError(status, kNoSuchUnit))
      LogWarning(absl::StrCat("cannot stop ", LoginUnit(uid), ": ", status.message()));
  });
}

}  // namespace ptyd
