#pragma once

#include <filesystem>
#include <string>

#include "base/random.h"

namespace ptyd {

// A new directory, removed with all that is in it.
class Scratch {
 public:
  Scratch() { std::filesystem::create_directory(path_); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_ = std::filesystem::canonical(std::filesystem::temp_directory_path()) /
                      ("ptyd-test-" + RandomHex(16));
};

}  // namespace ptyd
