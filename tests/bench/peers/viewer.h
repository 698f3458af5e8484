#pragma once

#include <sys/types.h>

#include <cstddef>
#include <string>
#include <string_view>

#include "base/unique_fd.h"
#include "tests/support/process.h"

namespace ptyd::bench {

// A terminal of 120x40 that reads as fast as it can, and the program that runs on it. Unlike
// test::Process it keeps no output, so it adds next to nothing to what is measured.
class Viewer {
 public:
  Viewer(test::Args argv, const std::string& user);
  Viewer(const Viewer&) = delete;
  Viewer& operator=(const Viewer&) = delete;
  ~Viewer();

  pid_t pid() const { return pid_; }

  void Type(char key) const;
  void ReadUntil(std::string_view text) const;
  // Reads until the program has exited, which it must do with 0. Returns the number of bytes.
  size_t Finish();

 private:
  std::string program_;
  pid_t pid_ = 0;
  UniqueFd master_;
};

}  // namespace ptyd::bench
