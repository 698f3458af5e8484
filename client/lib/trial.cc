#include "client/lib/trial.h"

#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"
#include "base/random.h"
#include "client/lib/convert.h"
#include "proto/errors.h"

namespace ptyd::client {
namespace {

constexpr size_t kTrialTokenDigits = 32;

wire::Spawn TrialIn(const std::string& profile) {
  wire::Spawn spawn;
  MakeTrial(spawn);
  spawn.set_profile(profile);
  spawn.set_cwd("/");
  spawn.set_token(RandomHex(kTrialTokenDigits));
  return spawn;
}

class ProfileTrials {
 public:
  explicit ProfileTrials(const AskDaemon& ask) : ask_(ask) {}

  absl::StatusOr<Readiness> Run() {
    // This comes first, as it makes the daemon look for problems afresh.
    const Explanation usual = Explain("");
    wire::Request check;
    check.mutable_check();
    PTYD_ASSIGN_OR_RETURN(const wire::Reply reply, ask_(check, wire::Reply::kHealth));
    const wire::Health& health = reply.health();
    if (health.profiles_to_try().empty()) return WithoutTrials(usual);
    readiness_.problems.assign(health.problems().begin(), health.problems().end());
    bool any_works = false;
    for (const std::string& profile : health.profiles_to_try()) {
      const bool is_usual = profile == usual.profile;
      const absl::Status verdict = Try(profile, is_usual ? usual : Explain(profile));
      any_works |= verdict.ok();
      if (is_usual) readiness_.refusal = verdict;
    }
    if (usual.profile.empty()) AddProblem("a spawn without a profile", usual.refusal);
    if (usual.profile.empty() && !any_works) readiness_.refusal = usual.refusal;
    return readiness_;
  }

 private:
  // An older daemon's explanation is about this very command, except for what it cannot enforce.
  static Readiness WithoutTrials(const Explanation& usual) {
    const bool hopeless = ReasonOf(usual.refusal) == wire::Error::UNSUPPORTED;
    return {.refusal = hopeless ? usual.refusal : absl::OkStatus(),
            .problems = {"no profile was tried: this daemon is too old for that"}};
  }

  Explanation Explain(const std::string& profile) const {
    wire::Request request;
    *request.mutable_explain() = TrialIn(profile);
    const absl::StatusOr<wire::Reply> reply = ask_(request, wire::Reply::kExplanation);
    return reply.ok() ? Decode(reply->explanation()) : Explanation{.refusal = reply.status()};
  }

  // A trial that passes ends as a command that was not found.
  absl::Status Launch(const std::string& profile) const {
    wire::Request request;
    *request.mutable_spawn() = TrialIn(profile);
    const absl::Status ended = ask_(request, wire::Reply::kSession).status();
    return ReasonOf(ended) == wire::Error::COMMAND_NOT_FOUND ? absl::OkStatus() : ended;
  }

  // The explanation spares the journal a denial for each profile that is not the caller's.
  absl::Status Try(const std::string& profile, const Explanation& explanation) {
    absl::Status verdict = explanation.refusal.ok() ? Launch(profile) : explanation.refusal;
    if (explanation.profile.empty() && ReasonOf(verdict) == wire::Error::DENIED) return verdict;
    // A full quota passes by itself, and the trials may have used up the spawn rate.
    const bool busy = ReasonOf(verdict) == wire::Error::LIMIT_REACHED;
    AddProblem(absl::StrCat(busy ? "could not try " : "", "the profile ", profile), verdict);
    return busy ? absl::OkStatus() : verdict;
  }

  void AddProblem(const std::string& subject, const absl::Status& cause) {
    const std::string text(cause.message());
    if (cause.ok() || std::ranges::count(readiness_.problems, text) > 0) return;
    readiness_.problems.push_back(absl::StrCat(subject, ": ", text));
  }

  const AskDaemon& ask_;
  Readiness readiness_;
};

}  // namespace

void MakeTrial(wire::Spawn& spawn) {
  spawn.set_trial(true);
  // No such file can exist, so nothing runs even if the daemon knows no trials.
  spawn.add_argv("/dev/null/trial");
}

absl::StatusOr<Readiness> TryProfiles(const AskDaemon& ask) { return ProfileTrials(ask).Run(); }

}  // namespace ptyd::client
