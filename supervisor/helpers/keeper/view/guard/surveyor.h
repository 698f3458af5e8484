#pragma once

#include <chrono>
#include <string>
#include <utility>

#include "supervisor/helpers/keeper/view/guard/hazards.h"

namespace ptyd {

// Fills a Survey, and keeps it within its limits.
class Surveyor {
 public:
  explicit Surveyor(const SurveyScope& scope);

  // Notes what `path` leads to, and each link on the way, as far as the sandbox could write them.
  // Returns whether something is there.
  bool Add(const std::string& path, const Hazard& hazard);
  void AddBusy(const std::string& directory);

  // Every loop over what a sandbox can make many of asks this.
  bool MayGoOn();

  bool IsWritable(const std::string& path) const;
  const SurveyScope& scope() const { return scope_; }
  Survey Take() { return std::move(survey_); }

 private:
  void Note(const std::string& real_path, Hazard hazard);

  const SurveyScope& scope_;
  const std::chrono::steady_clock::time_point deadline_;
  Survey survey_;
};

// Adds each way in which git finds code from the project, and from each of `directories`.
void SurveyGit(Surveyor& surveyor, const std::vector<std::string>& directories);

}  // namespace ptyd
