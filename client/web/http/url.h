#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace ptyd::web {

// A request's target, decoded. The strings can hold any bytes.
struct Url {
  std::vector<std::string> path;
  // Of a repeated parameter, the first.
  std::map<std::string, std::string, std::less<>> query;
};

Url ParseUrl(std::string_view target);

// A '%' that starts no escape stands for itself, as it does in browsers.
std::string PercentDecode(std::string_view text);

}  // namespace ptyd::web
