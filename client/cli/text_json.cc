#include "client/cli/text_json.h"

#include <nlohmann/json.hpp>

#include "client/cli/json.h"

namespace ptyd::cli {
namespace {

Json TextJson(const Text& text) {
  Json lines = Json::array();
  for (const Line& line : text.lines) {
    lines.push_back({{"number", line.number}, {"text", line.text}});
  }
  Json gaps = Json::array();
  for (const Gap& gap : text.gaps) {
    gaps.push_back({{"from", gap.from}, {"to", gap.to}, {"unknownSize", gap.unknown_size}});
  }
  return {{"lines", std::move(lines)},    {"omittedLines", text.omitted_lines},
          {"firstLine", text.first_line}, {"totalLines", text.total_lines},
          {"gaps", std::move(gaps)},      {"cursor", text.cursor},
          {"exited", text.exited}};
}

}  // namespace

absl::Status PrintTextJson(const Text& text) { return PrintJson(TextJson(text)); }

absl::Status PrintWaitJson(const WaitResult& result) {
  Json json = {{"reason", ReasonName(result.reason)}};
  if (result.reason == WaitResult::Reason::kPattern) json["match"] = result.match;
  json.update(TextJson(result.text));
  json["session"] = SessionJson(result.session);
  return PrintJson(json);
}

absl::Status PrintScreenJson(const Screen& screen) {
  const Json cursor = {
      {"row", screen.cursor_row}, {"col", screen.cursor_col}, {"visible", screen.cursor_visible}};
  return PrintJson({{"cols", screen.size.cols},
                    {"rows", screen.size.rows},
                    {"cursor", cursor},
                    {"title", screen.title},
                    {"alternateScreen", screen.alternate},
                    {"approximate", screen.approximate},
                    {"outputCursor", screen.cursor},
                    {"lines", screen.lines}});
}

}  // namespace ptyd::cli
