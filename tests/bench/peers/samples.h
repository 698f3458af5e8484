#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"

namespace ptyd::bench {

// Repeated measurements of one thing.
class Samples {
 public:
  void Add(double value) { sorted_.insert(std::ranges::upper_bound(sorted_, value), value); }

  double Percentile(size_t percent) const { return sorted_.at(sorted_.size() * percent / 100); }
  double Max() const { return sorted_.back(); }
  double Median() const { return Percentile(50); }

  // "median (first quartile–third quartile)".
  std::string Summary(int decimals) const {
    return absl::StrFormat("%.*f (%.*f–%.*f)", decimals, Median(), decimals, Percentile(25),
                           decimals, Percentile(75));
  }

 private:
  std::vector<double> sorted_;
};

template <typename Work>
double Milliseconds(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
  return taken.count();
}

}  // namespace ptyd::bench
