// The kinds of sandbox that the testbed tries. The emulated machine's are in ../policy.

#include "tests/system/sandbox/fixture.h"

namespace ptyd::test {
namespace {

auto BothKinds() { return testing::Values(SandboxKind{}, SandboxKind{.shared = true}); }

INSTANTIATE_TEST_SUITE_P(, SandboxTest, BothKinds(), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, SandboxToolsTest, BothKinds(), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, SandboxModeTest,
                         testing::Values(SandboxKind{Mode::kSystem}, SandboxKind{Mode::kUser},
                                         SandboxKind{Mode::kDirect},
                                         SandboxKind{Mode::kSystem, true},
                                         SandboxKind{Mode::kUser, true},
                                         SandboxKind{Mode::kDirect, true}),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, SharedSandboxTest, AllModes(), testing::PrintToStringParamName());

}  // namespace
}  // namespace ptyd::test
