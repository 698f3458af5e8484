#pragma once

#include <string_view>

// The bundled page. page/embed.cmake writes the definitions.
namespace ptyd::web {

extern const std::string_view kPageHtml;
extern const std::string_view kPageScript;
extern const std::string_view kPageStyle;

}  // namespace ptyd::web
