#include "client/lib/field_checks.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/utf8.h"
#include "proto/errors.h"
#include "proto/features.h"

namespace ptyd::client {
namespace {

// The daemon cannot even parse a request in which one of these is not UTF-8.
absl::Status CheckTextFields(const wire::Request& request) {
  const wire::Spawn& spawn = request.has_explain() ? request.explain() : request.spawn();
  const auto valid_key = [](const wire::Annotation& note) { return IsUtf8(note.key()); };
  if (IsUtf8(request.owner()) && IsUtf8(spawn.name()) && IsUtf8(spawn.profile()) &&
      IsUtf8(spawn.sandbox()) && IsUtf8(spawn.reach()) && IsUtf8(request.update().name()) &&
      IsUtf8(request.ask_sandbox().answer().host()) &&
      std::ranges::all_of(spawn.annotations(), valid_key) &&
      std::ranges::all_of(request.update().annotations(), valid_key)) {
    return absl::OkStatus();
  }
  return MakeError(wire::Error::BAD_REQUEST,
                   "a name, owner, profile, host or annotation key must be UTF-8 text");
}

// An older daemon would run the command unrecorded.
absl::Status CheckRecordingFields(const wire::Request& request, const ServerInfo& server) {
  const bool needed = request.spawn().record() || request.explain().record() ||
                      request.has_list_recordings() || request.has_delete_recording();
  if (!needed || server.Has(feature::kRecordOnRequest)) return absl::OkStatus();
  return MakeError(wire::Error::UNSUPPORTED,
                   absl::StrCat("ptyd ", server.version,
                                " is too old to record on request, or to list recordings"));
}

// An older daemon would ignore these fields, and so act on a session or run a command unshared.
absl::Status CheckSandboxFields(const wire::Request& request, const ServerInfo& server) {
  const wire::Spawn& spawn = request.has_explain() ? request.explain() : request.spawn();
  const bool needed = request.sandboxes() || !spawn.sandbox().empty() ||
                      !spawn.sandbox_directory().empty() || !spawn.reach().empty();
  if (!needed || server.Has(feature::kSharedSandboxes)) return absl::OkStatus();
  const bool known = std::ranges::count(server.missing, feature::kSharedSandboxes) > 0;
  return MakeError(wire::Error::UNSUPPORTED,
                   absl::StrCat("this daemon has no shared sandboxes: ",
                                known ? "`ptyctl check` says why"
                                      : "ptyd " + server.version + " is too old for them"));
}

// An older daemon would start the command on a terminal, and leave its input open.
absl::Status CheckPipeFields(const wire::Request& request, const ServerInfo& server) {
  const bool needed = request.spawn().pipes() || request.write().end_input();
  if (!needed || server.Has(feature::kPipes)) return absl::OkStatus();
  return MakeError(wire::Error::UNSUPPORTED,
                   absl::StrCat("this daemon has no sessions with pipes: ptyd ", server.version,
                                " is too old for them"));
}

}  // namespace

absl::Status CheckFields(const wire::Request& request, const ServerInfo& server) {
  PTYD_RETURN_IF_ERROR(CheckTextFields(request));
  PTYD_RETURN_IF_ERROR(CheckRecordingFields(request, server));
  PTYD_RETURN_IF_ERROR(CheckPipeFields(request, server));
  return CheckSandboxFields(request, server);
}

}  // namespace ptyd::client
