// The policy file, and the record in which its rules reach the launcher.

#include <string>

#include "supervisor/daemon/access/policy/policy.h"
#include "supervisor/ipc/launch_record.h"
#include "tests/fuzz/fuzz.h"

namespace ptyd::fuzz {
namespace {

void CheckRulesArrive(const LaunchRules& rules) {
  const LaunchRecord record = {.argv = {"true"}, .cwd = "/", .rules = rules};
  Require(DecodeLaunchRecord(EncodeLaunchRecord(record)) == record, "the launcher gets the rules");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  // Starting inside a valid profile spares the fuzzer from having to find one.
  const std::string text = "version = 1\n[profiles.a]\n" + std::string(Bytes(data, size));
  const absl::StatusOr<Policy> policy = ParsePolicy(text, "file", /*fd_store_capacity=*/0);
  if (!policy.ok()) {
    Require(ToStd(policy.status().message()).starts_with("file:"), "an error names the file");
    return 0;
  }
  for (const Profile& profile : policy->profiles) CheckRulesArrive(profile.launch);
  return 0;
}

}  // namespace ptyd::fuzz
