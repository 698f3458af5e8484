#include "tests/system/contract/contract.h"

#include <algorithm>

namespace ptyd::test {

std::ostream& operator<<(std::ostream& stream, const Setting& setting) {
  return stream << setting.mode << "_" << setting.user;
}

Driver& Contract::client() {
  if (!client_) client_.emplace(server(), user());
  return *client_;
}

bool Contract::Offers(const std::string& feature) {
  const auto& features = client().welcome().features();
  return std::ranges::find(features, feature) != features.end();
}

void Contract::NoteResources() {
  // What the daemon opens once, at its first session, is no leak.
  client().Remove(client().Spawn("true"));
  fds_ = server().CountFds();
}

void Contract::ExpectNothingLeft() {
  EXPECT_EQ(client().List().size(), 0);
  EXPECT_TRUE(Eventually([&] { return server().SessionUnits().empty(); }))
      << testing::PrintToString(server().SessionUnits());
  EXPECT_TRUE(Eventually([&] { return server().CountFds() <= fds_; }))
      << server().CountFds() << " descriptors, and " << fds_ << " before";
}

INSTANTIATE_TEST_SUITE_P(, Contract,
                         testing::Values(Setting{Mode::kSystem, "alice"},
                                         Setting{Mode::kSystem, "bob"},
                                         Setting{Mode::kUser, "alice"},
                                         Setting{Mode::kDirect, "bob"}),
                         testing::PrintToStringParamName());

}  // namespace ptyd::test
