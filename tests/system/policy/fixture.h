#pragma once

#include <string>

#include "tests/support/system_test.h"

namespace ptyd::test {

// A policy whose one profile, `default`, is everybody's, followed by `rest`.
inline std::string DefaultProfileWith(const std::string& rest) {
  return "[profiles.default]\ndefault_for = ['*']\n" + rest + "\n";
}

inline void MustShell(const std::string& script, const std::string& user = "root") {
  OutputOf({.argv = {"sh", "-ec", script}, .user = user});
}

// Runs `undo` as root at the end of the scope.
class Afterwards {
 public:
  explicit Afterwards(std::string undo) : undo_(std::move(undo)) {}
  Afterwards(const Afterwards&) = delete;
  Afterwards& operator=(const Afterwards&) = delete;
  ~Afterwards() {
    try {
      MustShell(undo_);
    } catch (...) {
      ADD_FAILURE() << "cannot clean up: " << undo_;
    }
  }

 private:
  std::string undo_;
};

inline void ExpectRefusal(const Finished& finished, const std::string& cause) {
  EXPECT_EQ(finished.status, 125) << finished;
  EXPECT_CONTAINS(finished.err, cause);
}

}  // namespace ptyd::test
