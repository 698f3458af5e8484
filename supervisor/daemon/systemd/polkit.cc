#include "supervisor/daemon/systemd/polkit.h"

#include <map>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "proto/errors.h"
#include "supervisor/daemon/systemd/dbus/bus.h"
#include "supervisor/daemon/systemd/dbus/sdbus_compat.h"

namespace ptyd {
namespace {

constexpr std::chrono::minutes kPasswordPatience{2};
constexpr size_t kMaxChecksPerUser = 8;
constexpr uint32_t kAllowUserInteraction = 1;

// polkitd takes the uid from us, so a reused pid cannot change which user is asked about. It looks
// up the start time itself.
void WriteSubject(sdbus::Message& out, const Credentials& caller) {
  std::map<std::string, sdbus::Variant> details;
  details.emplace("pid", sdbus::Variant(static_cast<uint32_t>(caller.pid)));
  details.emplace("start-time", sdbus::Variant(uint64_t{0}));
  details.emplace("uid", sdbus::Variant(static_cast<int32_t>(caller.uid)));
  out.openStruct("sa{sv}");
  out << "unix-process" << details;
  out.closeStruct();
}

struct PolkitAnswer {
  bool authorized = false;
  // A password would do, but the caller has no agent to ask for it.
  bool is_challenge = false;
};

Bus::Method CheckAuthorization(const Credentials& caller, const std::string& action_id,
                               Prompt prompt, std::shared_ptr<PolkitAnswer> answer) {
  const uint32_t flags = prompt == Prompt::kAllowed ? kAllowUserInteraction : 0;
  const auto write = [caller, action_id, flags](sdbus::Message& out) {
    WriteSubject(out, caller);
    out << action_id << std::map<std::string, std::string>() << flags << "";
  };
  const auto read = [answer = std::move(answer)](sdbus::Message& reply) {
    reply.enterStruct("bba{ss}");
    reply >> answer->authorized >> answer->is_challenge;
  };
  return {"/org/freedesktop/PolicyKit1/Authority",
          "org.freedesktop.PolicyKit1.Authority",
          "CheckAuthorization",
          write,
          read,
          /*repeatable=*/false,
          kPasswordPatience};
}

class PolkitAuthority : public Authority {
 public:
  explicit PolkitAuthority(std::unique_ptr<Bus> bus) : bus_(std::move(bus)) {}

  void Check(const Credentials& caller, const std::string& action_id, Prompt prompt,
             std::function<void(absl::Status)> done) override {
    if (!bus_->connected()) return done(Denial(action_id, "the system bus is away"));
    if (open_checks_[caller.uid] >= kMaxChecksPerUser) {
      return done(MakeError(
          wire::Error::LIMIT_REACHED,
          absl::StrCat("this user is at the limit of ", kMaxChecksPerUser, " open polkit checks")));
    }
    ++open_checks_[caller.uid];
    const auto answer = std::make_shared<PolkitAnswer>();
    bus_->Call(CheckAuthorization(caller, action_id, prompt, answer),
               [this, uid = caller.uid, action_id, prompt, answer,
                done = std::move(done)](const absl::Status& status) {
                 --open_checks_[uid];
                 done(Verdict(action_id, prompt, status, *answer));
               });
  }

 private:
  static absl::Status Verdict(const std::string& action_id, Prompt prompt, const absl::Status& call,
                              PolkitAnswer answer) {
    if (!call.ok())
      return Denial(action_id, absl::StrCat("polkit gave no answer: ", call.message()));
    if (answer.authorized) return absl::OkStatus();
    if (!answer.is_challenge) return Denial(action_id, "polkit refused");
    return Denial(action_id, prompt == Prompt::kNever
                                 ? "polkit wants a password, and was told not to ask"
                                 : "polkit has no agent here to ask for a password; use sudo");
  }

  static absl::Status Denial(const std::string& action_id, const std::string& why) {
    return MakeError(wire::Error::DENIED,
                     absl::StrCat("that needs root or the polkit action ", action_id, ": ", why));
  }

  std::unique_ptr<Bus> bus_;
  std::map<uid_t, size_t> open_checks_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Authority>> CreatePolkitAuthority(Loop& loop) {
  PTYD_ASSIGN_OR_RETURN(std::unique_ptr<Bus> bus,
                        Bus::Connect(loop, {.service = "org.freedesktop.PolicyKit1"}));
  return std::make_unique<PolkitAuthority>(std::move(bus));
}

}  // namespace ptyd
