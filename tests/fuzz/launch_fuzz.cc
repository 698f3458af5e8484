// The record that carries a client's strings and root's rules to the launcher, and the reports
// that root takes from its helpers.

#include <string>

#include "supervisor/daemon/session/validate.h"
#include "supervisor/ipc/launch_messages.h"
#include "supervisor/ipc/launch_record.h"
#include "supervisor/ipc/reaper_messages.h"
#include "supervisor/ipc/screen_messages.h"
#include "tests/fuzz/fuzz.h"

namespace ptyd::fuzz {
namespace {

void CheckDecoding(std::string_view bytes) {
  const std::optional<LaunchRecord> record = DecodeLaunchRecord(bytes);
  if (!record) return;
  Require(!record->argv.empty() && record->cwd.starts_with('/'), "a record can be run");
  const std::string encoded = EncodeLaunchRecord(*record);
  Require(DecodeLaunchRecord(encoded) == record, "a record decodes to itself");
  for (size_t size = 0; size < encoded.size(); ++size) {
    Require(!DecodeLaunchRecord(std::string_view(encoded).substr(0, size)),
            "a record that is cut is refused");
  }
}

// `bytes` stand for the fields of each kind of report in turn.
template <typename Report>
void CheckReports(std::string_view bytes) {
  for (size_t kind = 0; kind <= std::variant_size_v<Report>; ++kind) {
    const std::string packet = ipc::Encode(ipc::Encode(kind) + ipc::Encode(bytes));
    const std::optional<Report> report = ipc::Decode<Report>(packet);
    if (!report) continue;
    Require(report->index() == kind, "a report is of the kind that it says");
    Require(ipc::Decode<Report>(ipc::Encode(*report)).has_value(), "a report can be sent again");
  }
}

void CheckClientStrings(std::string_view bytes) {
  Script script(bytes);
  wire::Spawn spawn;
  spawn.set_cwd("/" + std::string(script.Text()));
  while (!script.done()) {
    std::string* added = script.Pick(2) == 0 ? spawn.add_argv() : spawn.add_env();
    *added = script.Text();
  }
  if (!ValidateSpawn(spawn).ok()) return;
  const LaunchRecord record = {.argv = {spawn.argv().begin(), spawn.argv().end()},
                               .env = {spawn.env().begin(), spawn.env().end()},
                               .cwd = spawn.cwd(),
                               .rules = {.programs = {"/bin/sh"}, .sandbox = SandboxRules{}}};
  Require(DecodeLaunchRecord(EncodeLaunchRecord(record)) == record,
          "a client's strings arrive as they are, and change no rule");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view bytes = Bytes(data, size);
  CheckDecoding(bytes);
  // As the fields that follow a valid command.
  const LaunchRecord start = {.argv = {"true"}, .cwd = "/"};
  const std::string fields =
      ipc::Encode(start.argv) + ipc::Encode(start.env) + ipc::Encode(start.cwd);
  CheckDecoding(std::string(kLaunchRecordVersion) + ipc::Encode(fields + std::string(bytes)));
  CheckReports<FromLauncher>(bytes);
  CheckReports<reaper::Report>(bytes);
  CheckReports<screen::Report>(bytes);
  CheckClientStrings(bytes);
  return 0;
}

}  // namespace ptyd::fuzz
