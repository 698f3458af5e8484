#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "supervisor/helpers/keeper/view/git/project.h"

// A hazard is a file that a sandbox could write, and that a program outside would then obey: a
// hook, git's configuration, an .envrc. Those that exist when the sandbox is made are mounted
// read-only. A name that does not exist cannot be, so later surveys are compared with the first:
//
//   const Survey first = SurveyProject(scope, FindPlaces(scope));
//   ... the sandbox runs ...
//   for (auto& [path, reason] : Flags(first, SurveyProject(scope, FindPlaces(scope)))) ...
namespace ptyd {

struct SurveyScope {
  Project project;
  std::string home;
  // All that the sandbox can write of the host's files. Nothing else is a hazard.
  std::vector<std::string> writable;
  // The profile's protected paths: those at the project's root, and those in any directory.
  std::vector<std::string> at_root;
  std::vector<std::string> anywhere;
  // Git's files count.
  bool git = false;
};

// The directories that a survey examines. Finding them takes a walk of the whole project.
struct Places {
  // Each has a `.git`, is a git directory, or has a name from `SurveyScope::anywhere`.
  std::vector<std::string> directories;
  // Those that could not be listed, and so could hide anything.
  std::vector<std::string> closed;
  // Why the walk ended early, if it did.
  std::string incomplete;
};

struct Hazard {
  enum Protection : uint8_t {
    kNever,
    // If it was there at the start.
    kIfOriginal,
    // It is the person's, whenever it appears.
    kAlways,
  };

  // Ends the sentence "It appeared, and ...".
  const char* why = "";
  Protection protection = kIfOriginal;
  // What it says now is no cause for a flag.
  bool harmless = false;
  // Changes when what it says does. By default, whenever a file is written or replaced.
  std::string state;
  // Changes when it is replaced, which takes a mount off it.
  std::string identity;
  std::chrono::system_clock::time_point changed;
};

struct Survey {
  std::chrono::system_clock::time_point time = std::chrono::system_clock::now();
  // By real path.
  std::map<std::string, Hazard> hazards;
  // The directories and links on the way to those that get protection.
  std::set<std::string> steps;
  // The directories in which a change is most likely to matter.
  std::set<std::string> busy;
  // As in Places.
  std::string incomplete;
  // Why something that was found could not be examined, if so.
  std::string failure;
};

// How things stood when a sandbox was made.
struct Baseline {
  SurveyScope scope;
  Places places;
  Survey survey;
};

// Each of these takes a few seconds at most, and a bounded amount of memory.
Places FindPlaces(const SurveyScope& scope);
Survey SurveyProject(const SurveyScope& scope, const Places& places);

// What should be read-only now, without what lies inside another of them.
std::vector<std::string> PathsToProtect(const Survey& first, const Survey& now);

// The hazards that have appeared or changed, each with the reason to show.
std::map<std::string, std::string> Flags(const Survey& first, const Survey& now);

}  // namespace ptyd
