#pragma once

#include <optional>
#include <string>

#include "tests/support/driver.h"
#include "tests/support/system_test.h"

namespace ptyd::test {

struct Setting {
  Mode mode;
  const char* user;
};
std::ostream& operator<<(std::ostream& stream, const Setting& setting);

// What every back end must do. A test never asks which mode it is in, only what the hello declares.
class Contract : public SystemTest, public testing::WithParamInterface<Setting> {
 protected:
  Mode mode() const override { return GetParam().mode; }
  static std::string user() { return GetParam().user; }

  Daemon& server() { return daemon(user()); }
  Driver Connect() { return {server(), user()}; }
  // One connection for the whole test.
  Driver& client();
  bool Offers(const std::string& feature);

  // Call before the sessions start. ExpectNothingLeft compares with this moment.
  void NoteResources();
  void ExpectNothingLeft();

 private:
  std::optional<Driver> client_;
  size_t fds_ = 0;
};

}  // namespace ptyd::test
