#pragma once

#include <string>
#include <vector>

#include "terminal/scanner.h"

namespace ptyd::terminal {

// What a program tells its terminal's window about itself: a title, and its working directory.
class Labels {
 public:
  void Apply(const Token& token);

  const std::string& title() const { return title_; }

  // Output that gives a terminal the title and the directory.
  std::string Establish() const;
  // Output that gives it the titles that programs have put aside, to bring back when they end. It
  // must come before Establish().
  std::string EstablishSavedTitles() const;

  bool operator==(const Labels&) const = default;

 private:
  std::string title_;
  std::vector<std::string> saved_titles_;
  // A file: URI.
  std::string directory_;
};

}  // namespace ptyd::terminal
