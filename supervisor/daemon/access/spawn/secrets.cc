#include "supervisor/daemon/access/spawn/secrets.h"

#include <algorithm>
#include <array>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "base/status.h"

namespace ptyd {
namespace {

// Of a word in the name, as in PGPASSWORD and npm's _authToken.
constexpr std::array kSecretEndings = {"TOKEN",      "SECRET",     "SECRETS",    "KEY",
                                       "PASSWORD",   "PASSWD",     "PASSPHRASE", "AUTH",
                                       "CREDENTIAL", "CREDENTIALS"};
// Too short to tell from the end of another word.
constexpr std::array kSecretWords = {"PASS", "PWD", "PAT", "JWT", "DSN", "COOKIE", "WEBHOOK"};
constexpr std::array kSecretValueStarts = {"-----BEGIN", "Bearer ", "ghp_",  "gho_", "github_pat_",
                                           "glpat-",     "sk-",     "xoxb-", "xoxp-"};

bool IsSecretName(std::string_view name) {
  if (name == "PWD") return false;
  const std::string upper = absl::AsciiStrToUpper(ToAbsl(name));
  for (const absl::string_view part : absl::StrSplit(upper, absl::ByAnyChar("_0123456789"))) {
    const std::string_view word = ToStd(part);
    const auto ends_it = [word](const char* ending) { return word.ends_with(ending); };
    if (std::ranges::any_of(kSecretEndings, ends_it) || std::ranges::count(kSecretWords, word) > 0)
      return true;
  }
  return false;
}

// As in "postgres://user:password@host/".
bool IsUrlWithPassword(std::string_view value) {
  const size_t scheme_end = value.find("://");
  if (scheme_end == std::string_view::npos) return false;
  std::string_view authority = value.substr(scheme_end + 3);
  authority = authority.substr(0, authority.find('/'));
  const size_t at = authority.rfind('@');
  return at != std::string_view::npos && authority.find(':') < at;
}

}  // namespace

bool LooksLikeCredential(std::string_view variable) {
  const size_t equals = variable.find('=');
  const std::string_view value = variable.substr(equals + 1);
  const auto starts_it = [value](const char* start) { return value.starts_with(start); };
  return IsSecretName(variable.substr(0, equals)) || IsUrlWithPassword(value) ||
         std::ranges::any_of(kSecretValueStarts, starts_it);
}

}  // namespace ptyd
