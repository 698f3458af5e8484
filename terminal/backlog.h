#pragma once

#include <cstddef>
#include <deque>
#include <string>
#include <string_view>

namespace ptyd::terminal {

// Output that waits to be drawn, in blocks that end where lines do. It takes only plain output:
// text, colours and links, which leave no trace once they have scrolled away, except in the pen.
class Backlog {
 public:
  // Adds `bytes` if all of them are plain. They must not end inside a sequence.
  bool AddIfPlain(std::string_view bytes);

  bool empty() const { return blocks_.empty(); }
  size_t bytes() const { return bytes_; }
  // Those that follow the first block, which is then known to end with a line.
  size_t lines_after_first() const { return empty() ? 0 : lines_ - blocks_.front().lines; }

  std::string TakeFirst();

 private:
  struct Block {
    std::string bytes;
    size_t lines = 0;
  };

  void Append(std::string_view bytes);

  std::deque<Block> blocks_;
  size_t bytes_ = 0;
  size_t lines_ = 0;
};

// The end of some plain output that is enough to give the pen that all of it leaves.
std::string_view PartThatSetsPen(std::string_view plain);

}  // namespace ptyd::terminal
