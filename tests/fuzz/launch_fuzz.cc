// The record that carries a client's strings and root's rules to the launcher.

#include <string>

#include "supervisor/daemon/session/validate.h"
#include "supervisor/ipc/launch_record.h"
#include "tests/fuzz/fuzz.h"

namespace ptyd::fuzz {
namespace {

void CheckDecoding(std::string_view bytes) {
  const std::optional<LaunchRecord> record = DecodeLaunchRecord(bytes);
  if (!record) return;
  Require(!record->argv.empty() && record->cwd.starts_with('/'), "a record can be run");
  const std::string encoded = EncodeLaunchRecord(*record);
  Require(DecodeLaunchRecord(encoded) == record, "a record decodes to itself");
  // The rules come last. Only a cut after a full stop can look like the end.
  for (size_t at = encoded.find('.'); at + 1 < encoded.size(); at = encoded.find('.', at + 1)) {
    Require(!DecodeLaunchRecord(encoded.substr(0, at + 1)), "a record that is cut is refused");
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
  // As further fields of a valid record, before its end mark.
  std::string extended = EncodeLaunchRecord({.argv = {"true"}, .cwd = "/"});
  CheckDecoding(extended.insert(extended.size() - 1, bytes));
  CheckClientStrings(bytes);
  return 0;
}

}  // namespace ptyd::fuzz
