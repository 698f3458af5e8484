#include "supervisor/daemon/access/spawn/profile_choice.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "proto/errors.h"

namespace ptyd {
namespace {

// Its members can reach the daemon's socket.
constexpr char kSocketGroup[] = "ptyd";

struct CallerList {
  std::string_view key;
  std::vector<Principal> Profile::*entries;
};
constexpr CallerList kAllow{"allow", &Profile::allow};
constexpr CallerList kDefaultFor{"default_for", &Profile::default_for};
constexpr CallerList kConfine{"confine", &Profile::confine};
constexpr CallerList kApprovers{"sandbox.approvers", &Profile::approvers};

absl::StatusOr<std::optional<id_t>> IdOf(const Principal& principal, const Accounts& accounts) {
  if (id_t id = 0; absl::SimpleAtoi(principal.name, &id)) return std::optional(id);
  if (principal.kind == Principal::kGroup) return accounts.GroupByName(principal.name);
  PTYD_ASSIGN_OR_RETURN(const std::optional<Account> user, accounts.UserByName(principal.name));
  return user ? std::optional(user->uid) : std::nullopt;
}

// Whether an unknown name is an error. A directory server that is down makes its groups look as if
// they did not exist, and that must not free their members from `confine`.
bool MustResolve(const CallerList& list, const Principal& principal) {
  return list.entries == kConfine.entries && principal.kind == Principal::kGroup;
}

std::string UnknownName(const Profile& profile, const CallerList& list,
                        const Principal& principal) {
  return absl::StrCat(profile.Rule(list.key), ": \"", principal.ToString(),
                      "\" is not known on this host, ",
                      MustResolve(list, principal) ? "so nobody who might be in it can spawn"
                                                   : "and matches nobody");
}

class ProfileChooser {
 public:
  ProfileChooser(const Policy& policy, const Accounts& accounts, const Credentials& caller)
      : policy_(policy), accounts_(accounts), uid_(caller.uid), groups_(caller.groups) {
    groups_.push_back(caller.gid);
  }

  // A process may predate its user's joining a group, and must be confined all the same.
  absl::Status AddGroupsFromDatabase() {
    const auto confines_a_group = [](const Profile& profile) {
      return std::ranges::count(profile.confine, Principal::kGroup, &Principal::kind) > 0;
    };
    if (std::ranges::none_of(policy_.profiles, confines_a_group)) return absl::OkStatus();
    PTYD_ASSIGN_OR_RETURN(const std::optional<Account> account, accounts_.UserById(uid_));
    if (!account) return absl::OkStatus();
    PTYD_ASSIGN_OR_RETURN(const std::vector<gid_t> recorded, accounts_.GroupsOf(*account));
    groups_.insert(groups_.end(), recorded.begin(), recorded.end());
    return absl::OkStatus();
  }

  // The profile whose `list` names the caller most specifically. Without one, `profile` is null.
  absl::StatusOr<ProfileChoice> Closest(const CallerList& list) const {
    for (const auto kind : {Principal::kUser, Principal::kGroup, Principal::kEveryone}) {
      std::vector<ProfileChoice> found;
      for (const Profile& profile : policy_.profiles) {
        PTYD_ASSIGN_OR_RETURN(ProfileChoice choice, Match(profile, list, kind));
        if (choice.profile != nullptr) found.push_back(std::move(choice));
      }
      if (found.size() == 1) return found.front();
      if (found.empty()) continue;
      return MakeError(wire::Error::DENIED,
                       absl::StrCat("the policy is ambiguous: you are in both ", found[0].rule,
                                    " and ", found[1].rule));
    }
    return ProfileChoice();
  }

  absl::StatusOr<ProfileChoice> Named(const std::string& name) const {
    const auto profile = std::ranges::find(policy_.profiles, name, &Profile::name);
    if (profile == policy_.profiles.end()) {
      return MakeError(
          wire::Error::DENIED,
          absl::StrCat("there is no profile \"", name, "\"; there are: ", policy_.ProfileNames()));
    }
    for (const CallerList& list : {kAllow, kDefaultFor}) {
      for (const auto kind : {Principal::kEveryone, Principal::kUser, Principal::kGroup}) {
        PTYD_ASSIGN_OR_RETURN(ProfileChoice choice, Match(*profile, list, kind));
        if (choice.profile != nullptr) return choice;
      }
    }
    return MakeError(wire::Error::DENIED, absl::StrCat("you may not use the profile ", name, " (",
                                                       profile->Rule(kAllow.key), ")"));
  }

  absl::StatusOr<Answerable> Approving() const {
    Answerable answerable{.caller = uid_};
    for (const Profile& profile : policy_.profiles) {
      if (profile.approvers.empty()) answerable.own.insert(profile.name);
      for (const Principal& principal : profile.approvers) {
        PTYD_ASSIGN_OR_RETURN(const bool is_caller, IsCaller(profile, kApprovers, principal));
        if (is_caller) answerable.everybodys.insert(profile.name);
      }
    }
    return answerable;
  }

 private:
  absl::StatusOr<bool> IsCaller(const Profile& profile, const CallerList& list,
                                const Principal& principal) const {
    if (principal.kind == Principal::kEveryone) return true;
    PTYD_ASSIGN_OR_RETURN(const std::optional<id_t> id, IdOf(principal, accounts_));
    if (!id && MustResolve(list, principal) && uid_ != 0) {
      return MakeError(wire::Error::DENIED, UnknownName(profile, list, principal));
    }
    if (!id) return false;
    return principal.kind == Principal::kUser ? *id == uid_ : std::ranges::count(groups_, *id) > 0;
  }

  absl::StatusOr<ProfileChoice> Match(const Profile& profile, const CallerList& list,
                                      Principal::Kind kind) const {
    for (const Principal& principal : profile.*list.entries) {
      if (principal.kind != kind) continue;
      PTYD_ASSIGN_OR_RETURN(const bool is_caller, IsCaller(profile, list, principal));
      if (is_caller) return ProfileChoice{&profile, profile.Rule(list.key), principal.ToString()};
    }
    return ProfileChoice();
  }

  const Policy& policy_;
  const Accounts& accounts_;
  uid_t uid_;
  std::vector<gid_t> groups_;
};

absl::StatusOr<ProfileChoice> FindConfinement(ProfileChooser chooser) {
  PTYD_RETURN_IF_ERROR(chooser.AddGroupsFromDatabase());
  return chooser.Closest(kConfine);
}

}  // namespace

absl::StatusOr<ProfileChoice> ChooseProfile(const Policy& policy, const Accounts& accounts,
                                            const Credentials& caller, const std::string& wanted) {
  const ProfileChooser chooser(policy, accounts, caller);
  PTYD_ASSIGN_OR_RETURN(ProfileChoice choice, FindConfinement(chooser));
  if (choice.profile != nullptr) {
    if (wanted.empty() || wanted == choice.profile->name) return choice;
    return MakeError(wire::Error::DENIED,
                     absl::StrCat("you are confined to the profile ", choice.profile->name, " (",
                                  choice.rule, ")"));
  }
  if (!wanted.empty()) return chooser.Named(wanted);
  PTYD_ASSIGN_OR_RETURN(choice, chooser.Closest(kDefaultFor));
  if (choice.profile != nullptr) return choice;
  return MakeError(wire::Error::DENIED,
                   "you have no default profile; name one of: " + policy.ProfileNames());
}

absl::StatusOr<Answerable> MatchApprovers(const Policy& policy, const Accounts& accounts,
                                          const Credentials& caller) {
  return ProfileChooser(policy, accounts, caller).Approving();
}

absl::StatusOr<Account> FindRunAsAccount(const Profile& profile, const Accounts& accounts) {
  const auto refuse = [&](absl::string_view why) {
    return MakeError(wire::Error::DENIED, absl::StrCat("cannot run as ", profile.run_as, ": ", why,
                                                       " (", profile.Rule("run_as"), ")"));
  };
  uid_t uid = 0;
  PTYD_ASSIGN_OR_RETURN(const std::optional<Account> account,
                        absl::SimpleAtoi(profile.run_as, &uid)
                            ? accounts.UserById(uid)
                            : accounts.UserByName(profile.run_as));
  if (!account) return refuse("there is no such account");
  if (account->uid == 0) return refuse("it is root");
  PTYD_ASSIGN_OR_RETURN(const std::optional<gid_t> socket_group,
                        accounts.GroupByName(kSocketGroup));
  PTYD_ASSIGN_OR_RETURN(const std::vector<gid_t> groups, accounts.GroupsOf(*account));
  if (socket_group && std::ranges::count(groups, *socket_group) > 0) {
    return refuse("it is in the group ptyd, so it could leave this profile");
  }
  return *account;
}

std::vector<std::string> FindUnknownNames(const Policy& policy, const Accounts& accounts) {
  std::vector<std::string> warnings;
  for (const Profile& profile : policy.profiles) {
    for (const CallerList& list : {kAllow, kDefaultFor, kConfine, kApprovers}) {
      for (const Principal& principal : profile.*list.entries) {
        if (principal.kind == Principal::kEveryone) continue;
        if (IdOf(principal, accounts).value_or(std::nullopt)) continue;
        warnings.push_back(UnknownName(profile, list, principal));
      }
    }
    if (profile.run_as.empty()) continue;
    const absl::Status lent = FindRunAsAccount(profile, accounts).status();
    if (!lent.ok()) warnings.emplace_back(lent.message());
  }
  return warnings;
}

}  // namespace ptyd
