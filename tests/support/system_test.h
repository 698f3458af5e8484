#pragma once

#include <gtest/gtest.h>

#include <map>
#include <memory>
#include <string>

#include "tests/support/check.h"
#include "tests/support/daemon.h"
#include "tests/support/files.h"
#include "tests/support/json.h"
#include "tests/support/process.h"
#include "tests/support/users.h"

namespace ptyd::test {

// The fixture of tests that run as root in the testbed. A daemon is started when first needed.
// Afterwards every session and sandbox is removed, and the policy is as before.
class SystemTest : public testing::Test {
 protected:
  void TearDown() override;

  virtual Mode mode() const { return Mode::kSystem; }
  // The daemon that serves `user`.
  Daemon& daemon(const std::string& user = "alice");

  // Replaces that daemon's policy file, and restarts it.
  void UsePolicy(const std::string& toml, const std::string& user = "alice");

  // `ptyctl ARGS`, to adjust and give to Process or Execute.
  Command PtyctlCommand(const Args& args, const std::string& user = "alice");
  Finished Ptyctl(const Args& args, const std::string& user = "alice");
  // These two must succeed. The output has no last newline.
  std::string PtyctlOk(const Args& args, const std::string& user = "alice");
  Json PtyctlJson(const Args& args, const std::string& user = "alice");

  // `ptyctl spawn OPTIONS -- sh -c SCRIPT`. Returns the id.
  std::string Spawn(const std::string& script, const Args& options = {},
                    const std::string& user = "alice");
  Json StatusOf(const std::string& id, const std::string& user = "alice");
  // The exact bytes that are kept.
  std::string RawOutput(const std::string& id, const std::string& user = "alice");
  // Returns the raw output before `text`.
  std::string AwaitOutput(const std::string& id, const std::string& text,
                          const std::string& user = "alice");
  // Returns the status.
  Json AwaitEnd(const std::string& id, const std::string& user = "alice");

 private:
  std::map<std::string, std::unique_ptr<Daemon>> daemons_;
  std::map<Daemon*, std::unique_ptr<ScopedFile>> policies_;
};

// Runs each TEST_P in the modes that its suite is instantiated with:
//   INSTANTIATE_TEST_SUITE_P(, MyTest, AllModes(), testing::PrintToStringParamName());
class ModeTest : public SystemTest, public testing::WithParamInterface<Mode> {
 protected:
  Mode mode() const override { return GetParam(); }
};

inline auto AllModes() { return testing::Values(Mode::kSystem, Mode::kUser, Mode::kDirect); }
inline auto SystemdModes() { return testing::Values(Mode::kSystem, Mode::kUser); }

inline bool Contains(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

}  // namespace ptyd::test

// Like gmock's HasSubstr, without its header.
#define EXPECT_CONTAINS(text, part) EXPECT_PRED2(::ptyd::test::Contains, text, part)
#define EXPECT_LACKS(text, part) EXPECT_PRED_FORMAT2(::testing::IsNotSubstring, part, text)
