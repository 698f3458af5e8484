#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "ptyd/client.h"

// "Did you mean", for a word that names nothing. A suggestion is only ever shown, never acted on.
namespace ptyd::cli {

// "; did you mean A or B?", with the choices that are the fewest slips away from `typed` or that
// start with it. Empty if none is near.
std::string DidYouMean(std::string_view typed, const std::vector<std::string>& choices);

// Adds to a failure that says that `typed` was not found. Any other is returned as it is.
absl::Status SuggestSession(const absl::Status& failure, std::string_view typed, Client& client);
absl::Status SuggestSandbox(const absl::Status& failure, std::string_view typed, Client& client);

}  // namespace ptyd::cli
