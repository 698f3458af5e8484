#pragma once

#include <span>
#include <string_view>

#include "client/tools/json.h"
#include "client/tools/schema.h"

// The tools as a model sees them. Every request to the model carries this text, so it is short.
namespace ptyd::tools {

enum class Style {
  // Five tools, whose results are JSON objects.
  kJson,
  // Results are plain text, input is literal, and there is a sixth tool: shell.
  kCompact,
};

struct ToolDefinition {
  const char* name;
  std::span<const Field> fields;
  bool read_only;
  const char* description;
};

std::span<const ToolDefinition> ToolsOf(Style style);
// Null if there is none of that name.
const ToolDefinition* FindDefinition(Style style, std::string_view name);

// In the form of MCP's `tools/list`. Hosts put "pty_" before each name.
Json ToolDefinitions(Style style);

}  // namespace ptyd::tools
