#include "supervisor/daemon/access/spawn/inheritance.h"

#include <sys/select.h>

#include <algorithm>
#include <map>
#include <string>

#include "proto/errors.h"
#include "proto/limits.h"
#include "supervisor/daemon/access/accounts/pam_limits.h"
#include "supervisor/daemon/session/caller_process.h"

namespace ptyd {
namespace {

rlimit DaemonsLimit(int resource) {
  rlimit limit{};
  getrlimit(resource, &limit);
  return limit;
}

// What systemd's own child, and then the launcher, may need before the command starts.
rlim_t LeastToLaunch(int resource) {
  switch (resource) {
    case RLIMIT_NOFILE:
      return FD_SETSIZE;
    case RLIMIT_AS:
    case RLIMIT_DATA:
      return rlim_t{4096} * kMiB;
    case RLIMIT_STACK:
      return 8 * kMiB;
    case RLIMIT_FSIZE:
      // It counts for files in memory too, such as the record for a keeper.
      return 64 * kMiB;
    case RLIMIT_CPU:
      return 10;
    case RLIMIT_NPROC:
      // A user who has more processes than this cannot be switched to.
      return DaemonsLimit(resource).rlim_max;
    default:
      return 0;
  }
}

// The daemon has the manager's defaults, except that it has raised its own limit on files.
rlim_t DefaultSoftLimit(int resource) {
  return resource == RLIMIT_NOFILE ? FD_SETSIZE : DaemonsLimit(resource).rlim_cur;
}

void AskManagerFor(int resource, rlim_t hard, InheritancePlan& plan) {
  const rlim_t limit = std::max(hard, LeastToLaunch(resource));
  plan.for_manager.resources[resource] = {.rlim_cur = limit, .rlim_max = limit};
}

InheritancePlan LikeProcess(const Inheritance& process) {
  InheritancePlan plan{.for_launcher = process};
  for (const auto& [resource, limit] : process.limits) AskManagerFor(resource, limit.hard, plan);
  return plan;
}

// Keeps `wanted` within the account's limits. Where the account has none the manager is asked for
// nothing, so the launcher cannot go above the manager's default.
InheritancePlan WithinAccount(const Inheritance& wanted, const AccountLimits& account) {
  InheritancePlan plan{.for_launcher = wanted};
  for (const auto& [resource, ceiling] : account.hard) {
    const ResourceLimit unmentioned{.soft = DefaultSoftLimit(resource)};
    ResourceLimit& limit = plan.for_launcher.limits.emplace(resource, unmentioned).first->second;
    limit.hard = std::min(limit.hard, ceiling);
    AskManagerFor(resource, limit.hard, plan);
  }
  plan.for_launcher.niceness =
      std::max(wanted.niceness.value_or(PRIO_MIN), account.niceness.value_or(0));
  return plan;
}

InheritancePlan LikePrivilegedProcess(Inheritance process, const AccountLimits& account) {
  process.only_lower = true;
  return WithinAccount(process, account);
}

InheritancePlan LikeAccount(const AccountLimits& account, std::optional<int> niceness) {
  // A caller who lowered their priority keeps that. Otherwise the account's `priority` applies.
  Inheritance wanted{.niceness = niceness > 0 ? niceness : std::nullopt};
  for (const auto& [resource, soft] : account.soft) wanted.limits[resource].soft = soft;
  return WithinAccount(wanted, account);
}

// A user's own daemon cannot raise a limit, so it needs none. pam_limits' "*" does not cover root.
absl::StatusOr<AccountLimits> LimitsOf(const Account& account, const DaemonSetup& setup) {
  if (setup.only_uid || account.uid == 0) return AccountLimits();
  const absl::StatusOr<std::string> text = ReadLimitsFiles(setup.limits_directory);
  if (text.ok()) return FindAccountLimits(*text, account, *setup.accounts);
  return WithReason(wire::Error::UNAVAILABLE,
                    Annotate(text.status(), "cannot learn the limits of " + account.name));
}

}  // namespace

absl::StatusOr<InheritancePlan> PlanInheritance(const DaemonSetup& setup, const Credentials& caller,
                                                const Account& account, bool other_account) {
  const bool visible = caller.pid != 0;
  PTYD_ASSIGN_OR_RETURN(const CallerProcess process,
                        visible ? InspectCaller(caller) : CallerProcess());
  const Inheritance& callers = process.inheritance;
  PTYD_ASSIGN_OR_RETURN(const AccountLimits limits, LimitsOf(account, setup));
  InheritancePlan plan;
  if (other_account || !visible) {
    plan = LikeAccount(limits, callers.niceness);
  } else {
    plan = process.ordinary ? LikeProcess(callers) : LikePrivilegedProcess(callers, limits);
  }
  plan.no_new_privileges = limits.no_new_privileges;
  plan.for_manager.niceness = plan.for_launcher.niceness;
  plan.for_launcher.login_uid = callers.login_uid.value_or(caller.uid);
  return plan;
}

}  // namespace ptyd
